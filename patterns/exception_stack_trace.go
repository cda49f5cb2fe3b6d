package patterns

import (
	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var exceptionStackTrace = Detector{
	ID:        "exception-stack-trace",
	Title:     "A thread is stopped at an exception",
	Catalogue: "Exception Stack Trace",
	Explanation: `The stack shows an exception being dispatched or reported, and the frame just beneath the dispatcher is
where it happened. This holds even when the dump was taken later, or the debugger shows another event. The pattern also
reports an unhandled exception that no more specific pattern explains, such as an illegal instruction.`,
	LookAlikes: `A page fault that is being resolved. The same names in raw stack memory, which are hidden-exception.
SetUnhandledExceptionFilter, or a handler's address alone. A catch block that is running on top of its exception.`,
	Severity: Error,
	Run:      findExceptionStacks,
}

func findExceptionStacks(p *Pass) {
	eachFault(judgeExceptionStack)(p)
	noteSkippedFaults(p)
}

var exceptionFilter = knowledge.Frames("UnhandledExceptionFilter")

func judgeExceptionStack(p *Pass, f *fault) {
	var v verdict
	switch {
	case f.dispatch != nil && !f.facts.Bystander:
		v.Summary, v.Evidence = "Unhandled exception", cite(f.dispatch.FrameLine(f.dispatcher))
		v.Next = p.recordCommands(f)
	case f.lead == nil && f.bugcheck == nil && f.exception != nil && f.exception.Event:
		v.Summary = "Unhandled exception"
	default:
		return
	}
	if f.doubt != "" || f.exception != nil && f.exception.Chance == model.FirstChance {
		v.Summary = "Exception"
	}
	if name := knowledge.StatusName(f.code); name != "" && f.code != 0 {
		v.Summary += " " + name
	}
	if f.lead == nil && f.code != 0 {
		v.kind = f.code.String()
	}
	if f.lead != nil && f.dispatch != nil {
		v.whole, v.Summary = true, "The stack shows the exception's dispatch, in "+f.dispatch.Stack.Sites[f.dispatcher].Name()
	}
	if f.dispatch != nil && f.dispatch == f.trace && f.from < 0 {
		v.Details = append(v.Details, "The stack does not reach the frame that faulted.")
	}
	switch {
	case f.lead != nil:
	case f.code == codeAccessViolation:
		v.Details, v.Next = append(v.Details, "The log does not show the address that was touched."), append(v.Next, ".exr -1")
	case f.code == codeInPageError && f.exception != nil && f.exception.Parameter(2).Known:
		v.Details = append(v.Details, "A page of a mapped file could not be read, with status "+namedCode(model.Code(f.exception.Parameters[2]))+".")
	case f.code == 0 && f.exception == nil:
		v.Details = append(v.Details, "The log does not show the exception's code.")
	}
	p.reportFault(f, v)
}

// recordCommands find the record of an exception that only a stack shows.
func (p *Pass) recordCommands(f *fault) []Command {
	trace := f.dispatch
	if f.exception != nil || f.bugcheck != nil || p.frames.Has(trace.Stack, bugchecking) {
		return nil
	}
	// On x86 the filter's argument is on the stack.
	if i := p.frames.First(trace.Stack, exceptionFilter); i >= 0 && trace.Narrow && trace.Args != nil && trace.Args[i][0] >= nullRegion {
		return []Command{Commandf(".exptr %s; kv", trace.Args[i][0])}
	}
	if p.Target.Mode == model.KernelMode {
		return nil
	}
	return []Command{".exr -1", ".ecxr; kv"}
}
