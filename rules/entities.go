package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
	"github.com/dumpscan/dumpscan/patterns"
)

// entity is a thing that has fields. The zero value of each is one that the log does not show.
type entity interface {
	// line is the line that stands for it.
	line() model.Line
	// label names it in a sentence.
	label(*evaluation) string
	subject(*evaluation) patterns.Subject
	// command prints more of it.
	command(*evaluation) patterns.Command
}

// stacked is an entity that has stacks, the most telling first.
type stacked interface {
	entity
	traces(*evaluation) []*model.Trace
}

type frame struct {
	trace *model.Trace
	index int
}

// frameAt is the zero frame when index is -1.
func frameAt(trace *model.Trace, index int) frame {
	if index < 0 || index >= len(trace.Stack.Sites) {
		return frame{}
	}
	return frame{trace, index}
}

func (f frame) site() *model.Site        { return f.trace.Stack.Sites[f.index] }
func (f frame) line() model.Line         { return f.trace.FrameLine(f.index) }
func (f frame) label(*evaluation) string { return f.site().Name() }

func (f frame) subject(*evaluation) patterns.Subject {
	return patterns.Subject{Kind: patterns.FrameSubject, Name: f.site().String()}
}

func (f frame) command(e *evaluation) patterns.Command { return stack{f.trace}.command(e) }

type stack struct{ *model.Trace }

func (s stack) line() model.Line                       { return s.Line }
func (s stack) label(e *evaluation) string             { return thread{s.Thread}.label(e) }
func (s stack) subject(e *evaluation) patterns.Subject { return thread{s.Thread}.subject(e) }
func (s stack) command(e *evaluation) patterns.Command { return thread{s.Thread}.command(e) }
func (s stack) traces(*evaluation) []*model.Trace      { return []*model.Trace{s.Trace} }

type thread struct{ *model.Thread }

func (t thread) line() model.Line           { return t.Line }
func (t thread) label(e *evaluation) string { return e.pass.Toolkit().ThreadName(t.Thread) }

func (t thread) subject(e *evaluation) patterns.Subject {
	return e.pass.Toolkit().ThreadSubject(t.Thread)
}

func (t thread) command(e *evaluation) patterns.Command {
	return e.pass.Toolkit().StackCommand(t.Thread)
}

func (t thread) traces(*evaluation) []*model.Trace {
	if doing := t.Doing(); doing != nil && doing != t.Traces[0] {
		return append([]*model.Trace{doing}, t.Traces...)
	}
	return t.Traces
}

type process struct{ *model.Process }

func (p process) line() model.Line           { return p.Line }
func (p process) label(e *evaluation) string { return e.pass.Toolkit().ProcessName(p.Process) }

func (p process) subject(e *evaluation) patterns.Subject {
	return e.pass.Toolkit().ProcessSubject(p.Process)
}

func (p process) command(*evaluation) patterns.Command {
	return patterns.Commandf("!process %s 3f", p.Address)
}

type module struct{ *model.Module }

func (m module) line() model.Line         { return m.Line }
func (m module) label(*evaluation) string { return m.Name }

func (m module) subject(e *evaluation) patterns.Subject {
	return e.pass.Toolkit().ModuleSubject(m.Module)
}

func (m module) command(*evaluation) patterns.Command {
	return cmp.Or(patterns.Commandf("lmvm %s", m.Name), "lmv")
}

// exception is either a native exception or a .NET one.
type exception struct {
	native  *model.Exception
	managed *model.ManagedException
}

func (x exception) line() model.Line {
	if x.managed != nil {
		return x.managed.Line
	}
	return x.native.Line
}

func (x exception) name() string {
	if x.managed != nil {
		return x.managed.Type
	}
	return cmp.Or(x.native.Signal, knowledge.StatusName(x.native.Code))
}

func (x exception) label(*evaluation) string {
	if x.managed != nil || x.native.Signal != "" {
		return x.name()
	}
	return codeLabel("exception", x.native.Code, x.name())
}

func codeLabel(kind string, code model.Code, name string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s (%s)", kind, code, name), " ()")
}

func (x exception) subject(*evaluation) patterns.Subject {
	if x.managed != nil {
		return patterns.Subject{Kind: patterns.ExceptionSubject, Name: x.name(), Address: x.managed.Object}
	}
	return patterns.Subject{Kind: patterns.ExceptionSubject, Name: x.name(), Code: x.native.Code}
}

func (x exception) command(e *evaluation) patterns.Command {
	if x.managed != nil {
		return "!pe -nested"
	}
	return "!analyze -v"
}

func (x exception) thread(e *evaluation) *model.Thread {
	if x.managed != nil {
		return x.managed.Stop.Thread(x.managed.Thread)
	}
	_, _, crashed := e.pass.Toolkit().Crash(x.native)
	return cmp.Or(crashed, x.native.Stop.Thread(x.native.Thread))
}

func (x exception) traces(e *evaluation) []*model.Trace {
	if x.managed != nil {
		return present(x.managed.Trace)
	}
	trace, _, _ := e.pass.Toolkit().Crash(x.native)
	traces := present(trace)
	// The thread of an exception that is only a record in memory has moved on since.
	if t := x.thread(e); t != nil && x.native.Event {
		traces = append(traces, t.Traces...)
	}
	return traces
}

func present(trace *model.Trace) []*model.Trace {
	if trace == nil {
		return nil
	}
	return []*model.Trace{trace}
}

type bugcheck struct{ *model.Bugcheck }

func (b bugcheck) line() model.Line                     { return b.Line }
func (b bugcheck) name() string                         { return cmp.Or(b.Name, knowledge.BugcheckName(b.Kind())) }
func (b bugcheck) label(*evaluation) string             { return codeLabel("bugcheck", b.Kind(), b.name()) }
func (b bugcheck) command(*evaluation) patterns.Command { return "!analyze -v" }

func (b bugcheck) subject(*evaluation) patterns.Subject {
	return patterns.Subject{Kind: patterns.BugcheckSubject, Code: b.Code, Name: b.name()}
}

func (b bugcheck) traces(e *evaluation) []*model.Trace {
	trace, _, _ := e.pass.Toolkit().Crash(nil)
	if analysis := e.pass.Target.Crash.Analysis; analysis != nil {
		return append(present(trace), present(analysis.Trace)...)
	}
	return present(trace)
}

// start returns the frame of its most telling stack from which an entity's story
// starts: the one that faulted, or else the top. It is the zero frame without a stack.
func (e *evaluation) start(owner stacked) frame {
	traces := owner.traces(e)
	if len(traces) == 0 {
		return frame{}
	}
	var crashed *model.Trace
	from := 0
	switch x := owner.(type) {
	case exception:
		if x.native != nil {
			crashed, from, _ = e.pass.Toolkit().Crash(x.native)
		}
	case bugcheck:
		crashed, from, _ = e.pass.Toolkit().Crash(nil)
	}
	if crashed != traces[0] {
		from = 0
	}
	return frameAt(traces[0], from)
}

type target struct{ *model.Target }

// line is the first line that is sure not to be blank.
func (t target) line() model.Line {
	lines := []model.Line{t.UptimeLine}
	add := func(count int, first func() model.Line) {
		if count > 0 {
			lines = append(lines, first())
		}
	}
	add(len(t.Commands), func() model.Line { return t.Commands[0].Line })
	add(len(t.Modules), func() model.Line { return t.Modules[0].Line })
	add(len(t.Processes), func() model.Line { return t.Processes[0].Line })
	add(len(t.Stops[0].Threads), func() model.Line { return t.Stops[0].Threads[0].Line })
	add(len(t.Crash.Exceptions), func() model.Line { return t.Crash.Exceptions[0].Line })
	if t.Crash.Bugcheck != nil {
		lines = append(lines, t.Crash.Bugcheck.Line)
	}
	return cmp.Or(append(lines, t.Line)...)
}

func (target) label(*evaluation) string             { return "the target" }
func (target) subject(*evaluation) patterns.Subject { return patterns.Subject{} }
func (target) command(*evaluation) patterns.Command { return "vertarget" }

// each wraps the model's values as entities.
func each[T, E any](items []T, wrap func(T) E) []E {
	wrapped := make([]E, len(items))
	for i, item := range items {
		wrapped[i] = wrap(item)
	}
	return wrapped
}

func (t target) threads(e *evaluation) []thread {
	return each(e.pass.Stop.Threads, func(t *model.Thread) thread { return thread{t} })
}

func (t target) processes() []process {
	return each(t.Processes, func(p *model.Process) process { return process{p} })
}

// modules leaves out those that are no longer loaded.
func (t target) modules() []module {
	return slices.DeleteFunc(each(t.Modules, func(m *model.Module) module { return module{m} }), func(m module) bool { return m.Unloaded })
}

func (t target) exceptions() []exception {
	all := each(t.Crash.Exceptions, func(x *model.Exception) exception { return exception{native: x} })
	for _, outer := range t.Crash.Managed {
		for x := outer; x != nil; x = x.Inner {
			all = append(all, exception{managed: x})
		}
	}
	return all
}

func (t target) listsAllModules() bool {
	return slices.ContainsFunc(t.ModuleLists, func(list *model.ModuleList) bool { return list.Complete() && list.Source != model.FromEvents })
}

func (t target) listsAllProcesses() bool {
	return slices.ContainsFunc(t.ProcessLists, func(list *model.ProcessList) bool { return list.Complete() && !list.Session.Known })
}
