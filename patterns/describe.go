package patterns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// cite makes evidence of lines. Zero lines and repeats are dropped when it is reported.
func cite(lines ...model.Line) []Evidence {
	evidence := make([]Evidence, len(lines))
	for i, line := range lines {
		evidence[i].Line = line
	}
	return evidence
}

// frameLine returns the line of a frame, or zero when i is -1.
func frameLine(trace *model.Trace, i int) model.Line {
	if trace == nil || i < 0 {
		return 0
	}
	return trace.FrameLine(i)
}

// threadSubject is left out of a finding when the thread is nil or has no identity.
func threadSubject(t *model.Thread) Subject {
	if t == nil {
		return Subject{}
	}
	return Subject{Kind: ThreadSubject, Address: t.Address, PID: t.PID, TID: t.TID, Number: t.Number.Pointer(), Image: t.Image, Name: t.Name}
}

func processSubject(p *model.Process) Subject {
	if p == nil {
		return Subject{}
	}
	return Subject{Kind: ProcessSubject, Address: p.Address, PID: p.PID, Image: p.Image}
}

func moduleSubject(m *model.Module) Subject {
	return Subject{Kind: ModuleSubject, Address: m.Start, Name: m.Name, Path: m.Path}
}

func frameSubject(s *model.Site) Subject { return Subject{Kind: FrameSubject, Name: s.String()} }

// threadName is "thread 0a50.0b10 (scanner.exe)", "thread 12 (6b88)", or "a thread".
func threadName(t *model.Thread) string {
	switch {
	case t == nil || t.Label() == "":
		return "a thread"
	case t.Image != "":
		return "thread " + t.Label() + " (" + t.Image + ")"
	}
	return "thread " + t.Label()
}

// processName is "scanner.exe (pid a50)", or as much of it as the log shows.
func processName(p *model.Process) string {
	switch {
	case p.Image == "":
		return "process " + p.Address.String()
	case p.PID == 0:
		return p.Image
	}
	return p.Image + " (pid " + p.PID.String() + ")"
}

// culprit returns the frame that matters at or beyond from, or -1. It prefers the
// user's own modules, so it must not go into a signature: use p.frames.Signature.
func (p *Pass) culprit(stack *model.Stack, from int) int {
	if own := p.ownFrame(stack, from, len(stack.Sites)); own >= 0 {
		return own
	}
	return p.frames.Culprit(stack, from)
}

// ownFrame returns the innermost frame from from up to end that is in one of the user's
// own modules, or -1. A library routine that is linked into one does not count.
func (p *Pass) ownFrame(stack *model.Stack, from, end int) int {
	own := p.run.options.OwnModules
	if len(own) == 0 {
		return -1
	}
	for i := p.frames.Telling(stack, from); i >= 0 && i < end; i = p.frames.Telling(stack, i+1) {
		// A !clrstack row has no module, but its namespace is usually named after one.
		name := model.ModuleKey(cmp.Or(stack.Sites[i].Module, stack.Sites[i].Function))
		isOwn := slices.ContainsFunc(own, func(glob string) bool { return knowledge.MatchGlob(model.ModuleKey(glob), name) })
		if isOwn && !p.frames.Is(stack.Sites[i], knowledge.Generic) {
			return i
		}
	}
	return -1
}

// blame describes a site with its module's vendor and version. It is nil for a raw address.
func (p *Pass) blame(s *model.Site) *Blame {
	if s == nil || s.Module == "" && s.Function == "" {
		return nil
	}
	b := &Blame{Module: s.Module, Function: s.Function, Offset: model.Address(s.Offset.Value), Source: s.Source, SourceLine: s.SourceLine}
	if m := p.Target.Module(s.Module); m != nil {
		b.Vendor, b.Version = m.Company, m.Version
	}
	return b
}

// imageKey is a process's name as it goes into a signature. The kernel cuts names
// to 14 characters in some listings, so they are cut in all.
func imageKey(image string) string { return strings.ToLower(image[:min(len(image), 14)]) }
