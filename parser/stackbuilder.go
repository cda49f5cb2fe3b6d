package parser

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// stackStyle says what introduced a stack, and so which rows can belong to it.
type stackStyle uint8

const (
	// bare stacks have no header, and may yet turn out to be raw memory.
	bare stackStyle = iota
	// headed stacks follow a header.
	headed
	// sitesOnly stacks have rows with no addresses, as kc and !stacks print.
	sitesOnly
)

// rawProbe is how many rows are enough to tell a stack from dps output.
const rawProbe = 8

// stackBuilder collects the frames of one stack, and interns the result.
type stackBuilder struct {
	// expected is set when a header has said what the next stack is, and whose.
	expected bool
	kind     model.TraceKind
	owners   []*model.Thread
	// then, if not nil, is given the expected stack once it is complete.
	then func(*model.Trace)

	open   bool
	style  stackStyle
	trace  model.Trace
	frames []frame
	// columns is the number of address columns in the first row.
	columns int
	// number is the last row's frame number, if the rows are numbered.
	number            int
	numbered, hasArgs bool
	// inArguments is set inside kP's list of arguments, one to a line.
	inArguments bool

	stacks map[string]*model.Stack
	key    []byte
	spare  []model.Trace
}

type frame struct {
	site                        *model.Site
	line                        model.Line
	stackPointer, returnAddress model.Address
	args                        [4]model.Address
}

// expectStack says what the next stack in this block is, and which threads have it.
// Call it after enter. Set a.stack.then afterwards to be given the finished trace.
func (a *assembler) expectStack(kind model.TraceKind, owners ...*model.Thread) {
	a.endStack()
	b := &a.stack
	b.expected, b.kind, b.owners, b.then = true, kind, append(b.owners[:0], owners...), nil
}

// nativeKind says what a stack from k shows, given the debugger's context.
func (a *assembler) nativeKind() model.TraceKind {
	if a.session.savedContext && !a.listsAllThreads() {
		return model.ContextTrace
	}
	return model.NativeTrace
}

// startNativeStack starts the expected stack, or else one of the current thread.
func (a *assembler) startNativeStack(l *line, style stackStyle) {
	a.endStack()
	if b := &a.stack; !b.expected || b.kind == model.ManagedTrace {
		if a.block == nil || !a.block.holdsStacks {
			a.enter(stackBlock)
		}
		a.expectStack(a.nativeKind())
	}
	a.startStack(l, style)
	if c, ok := a.command("k"); ok {
		a.stack.trace.Limited = len(c.Args) > 0 || strings.ContainsAny(c.Typed, "0123456789")
	}
}

// startStack starts the stack that expectStack announced.
func (a *assembler) startStack(l *line, style stackStyle) {
	a.endStack()
	b := &a.stack
	b.trace = model.Trace{Kind: b.kind, Line: l.number}
	b.expected, b.open, b.style = false, true, style
	b.frames, b.columns, b.hasArgs, b.inArguments, b.numbered = b.frames[:0], 0, false, false, false
}

func (a *assembler) addFrame(f frame) { a.stack.frames = append(a.stack.frames, f) }

// stackOwner returns the thread of the open stack. Where nothing named one, it is
// the current thread, unless the command has printed that thread's stack already.
func (a *assembler) stackOwner() *model.Thread {
	b, s := &a.stack, &a.session
	if len(b.owners) == 0 {
		at := line{number: b.trace.Line}
		if s.stacks++; s.stacks > max(1, len(s.commands)) || a.listsAllThreads() {
			b.owners = append(b.owners, a.stop.AddThread(model.ThreadRef{}, at.number))
		} else {
			b.owners = append(b.owners, a.currentThread(&at))
		}
	}
	return b.owners[0]
}

// endStack adds the open stack, if there is one, to the model.
func (a *assembler) endStack() {
	b := &a.stack
	if !b.open {
		return
	}
	b.open = false
	if len(b.frames) == 0 {
		return
	}
	if len(b.frames) > 1 && b.mayBeRawMemory() {
		a.keepAsRawMemory()
		return
	}
	if b.trace.Kind != model.RecordedTrace {
		a.stackOwner()
	}
	if a.records.wanted() {
		for _, f := range b.frames {
			a.records.frame(f.site, f.line)
		}
	}
	if b.columns > 0 {
		a.sawAddress(b.trace.Narrow)
	}
	trace := a.addTrace(b.build(), b.owners)
	if then := b.then; then != nil {
		b.then = nil
		then(trace)
	}
}

// addTrace gives each owner its own copy of the trace, and returns the first.
func (a *assembler) addTrace(trace model.Trace, owners []*model.Thread) *model.Trace {
	b := &a.stack
	if trace.Kind == model.NativeTrace && trace.Narrow && (a.session.x86 || a.session.archStated && a.target.Arch != model.X86 || len(owners) > 0 && hasWideStack(owners[0])) {
		trace.Kind = model.WOW64Trace
	}
	first := len(a.stop.Traces)
	for i := range max(1, len(owners)) {
		if len(b.spare) == 0 {
			b.spare = make([]model.Trace, min(len(b.stacks)+len(a.stop.Traces), 256))
		}
		added := &b.spare[0]
		*added, b.spare = trace, b.spare[1:]
		if i < len(owners) {
			added.Thread = owners[i]
			owners[i].Traces = append(owners[i].Traces, added)
		}
		a.stop.Traces = append(a.stop.Traces, added)
		trace.Unnamed = 0
	}
	return a.stop.Traces[first]
}

func hasWideStack(t *model.Thread) bool {
	if len(t.Traces) == 0 {
		return false
	}
	last := t.Traces[len(t.Traces)-1]
	return last.Kind == model.WOW64Trace || last.Kind == model.NativeTrace && !last.Narrow && !last.NamesOnly
}

// build returns the trace of the collected frames, of which there is at least one.
func (b *stackBuilder) build() model.Trace {
	trace := b.trace
	trace.Line = b.frames[0].line
	b.key = b.key[:0]
	consecutive := true
	for i := range b.frames {
		b.key = binary.LittleEndian.AppendUint32(b.key, uint32(b.frames[i].site.ID))
		consecutive = consecutive && b.frames[i].line == trace.Line+model.Line(i)
	}
	if trace.Stack = b.stacks[string(b.key)]; trace.Stack == nil {
		if b.stacks == nil {
			b.stacks = map[string]*model.Stack{}
		}
		trace.Stack = &model.Stack{ID: len(b.stacks), Sites: collect(b.frames, func(f *frame) *model.Site { return f.site })}
		b.stacks[string(b.key)] = trace.Stack
	}
	if !consecutive {
		trace.Lines = collect(b.frames, func(f *frame) model.Line { return f.line })
	}
	if b.hasArgs {
		trace.Args = collect(b.frames, func(f *frame) [4]model.Address { return f.args })
	}
	return trace
}

func collect[T any](frames []frame, part func(*frame) T) []T {
	parts := make([]T, len(frames))
	for i := range frames {
		parts[i] = part(&frames[i])
	}
	return parts
}

// mayBeRawMemory reports whether the rows are one pointer apart, as those of dps are.
func (b *stackBuilder) mayBeRawMemory() bool {
	if b.style != bare || b.numbered || b.hasArgs || b.columns != 2 || len(b.owners) > 0 || b.trace.Kind == model.AnalyzeTrace {
		return false
	}
	probed := b.frames[:min(len(b.frames), rawProbe)]
	return !slices.ContainsFunc(probed, func(f frame) bool {
		return f.site.Raw() || f.stackPointer-probed[0].stackPointer > model.Address(len(probed)-1)*pointerSize(b.trace.Narrow)
	})
}

func pointerSize(narrow bool) model.Address {
	if narrow {
		return 4
	}
	return 8
}
