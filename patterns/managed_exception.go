package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var managedException = Detector{
	ID:        "managed-exception",
	Title:     "A .NET exception was thrown and not handled",
	Catalogue: "Managed Code Exception",
	Explanation: `Exception e0434352 ended the process, or !pe shows an exception on a thread. The innermost of its inner
exceptions is what went wrong first, and the first frame outside the framework in its recorded stack is blamed. An
exception that only !threads shows, or that !pe was given by address, may have been handled, so it is a warning.`,
	LookAlikes: `First-chance CLR exceptions are routine. The runtime keeps spare OutOfMemory, StackOverflow, ExecutionEngine
and ThreadAbort exceptions in every heap. ASP.NET aborts a thread at each redirect, and a dead thread keeps its last exception.
So does one that has gone back to waiting, or whose work was cancelled.`,
	Severity: Error,
	Run:      findManagedExceptions,
}

const maxMessage = 200

// threadAbort is how ASP.NET ends a request early, so it is on many a healthy thread.
const threadAbort = "System.Threading.ThreadAbortException"

var (
	// cancellations are how healthy code is told to stop.
	cancellations = []string{"System.OperationCanceledException", "System.Threading.Tasks.TaskCanceledException", "System.Threading.ThreadInterruptedException"}
	// spareTypes are those of which the runtime makes one in advance.
	spareTypes = []string{"System.OutOfMemoryException", "System.StackOverflowException", "System.ExecutionEngineException"}
	// fatalTypes matter however long ago they were thrown.
	fatalTypes = append([]string{"System.AccessViolationException"}, spareTypes...)
)

// isSpare reports whether the object looks like one of those, and shows no sign of having been thrown.
func isSpare(e *model.ManagedException) bool {
	return slices.Contains(spareTypes, e.Type) && e.Message == "" && e.Trace == nil
}

func findManagedExceptions(p *Pass) {
	eachFault(judgeManagedException)(p)
	eachFault(askForHeapCheck)(p)
	printed := map[string]bool{threadAbort: true}
	for _, e := range p.Target.Crash.Managed {
		printed[e.Type] = true
	}
	for _, f := range faults.of(p) {
		if t := f.thread(); t != nil && t.Managed != nil && f.lead != nil {
			printed[t.Managed.Exception] = true
		}
	}
	var types []string
	var stale []*model.Thread
	byType := map[string][]*model.Thread{}
	for _, t := range p.Stop.Threads {
		switch m := t.Managed; {
		case m == nil || m.Exception == "" || m.Dead || printed[m.Exception]:
		case p.hasMovedOn(t):
			stale = append(stale, t)
		default:
			if byType[m.Exception] = append(byType[m.Exception], t); len(byType[m.Exception]) == 1 {
				types = append(types, m.Exception)
			}
		}
	}
	for _, name := range types {
		reportThreadExceptions(p, name, byType[name])
	}
	if len(stale) > 0 {
		p.NotChecked(fmt.Sprintf("%s %s a last exception, such as %s, that seems to have been handled", words.Count(len(stale), "thread"), words.Agree(len(stale), "has", "have"), stale[0].Managed.Exception),
			Commandf("!pe %s", stale[0].Managed.ExceptionAddress))
	}
}

var collectorFrames = knowledge.Frames("*gc_heap::* *GCHeap::Promote *GCHeap::Relocate")

// askForHeapCheck says what a fault in the garbage collector usually means.
func askForHeapCheck(p *Pass, f *fault) {
	if f.site != nil && f.code == codeAccessViolation && p.frames.Is(f.site, collectorFrames) && !p.Target.Ran("!verifyheap") && len(p.Target.Notices.BadObjects) == 0 {
		p.NotChecked("the fault is in the garbage collector, which usually means that native or unsafe code has damaged the managed heap", "!verifyheap")
	}
}

// hasMovedOn reports whether the exception in a thread's row is only a cancellation, or
// one after which the thread has gone back to waiting.
func (p *Pass) hasMovedOn(t *model.Thread) bool {
	switch {
	case slices.Contains(cancellations, t.Managed.Exception):
		return true
	case t.Managed.Nested || slices.Contains(fatalTypes, t.Managed.Exception) || t.Doing() == nil || !p.frames.Waiting(t.Doing().Stack):
		return false
	}
	return !slices.ContainsFunc(t.Traces, func(trace *model.Trace) bool {
		return p.userDispatcherOn(trace.Stack) >= 0 || p.frames.Has(trace.Stack, knowledge.Reporting)
	})
}

func reportThreadExceptions(p *Pass, name string, threads []*model.Thread) {
	f := Finding{
		Severity: Warning, Confidence: Possible, Signature: name, Subjects: []Subject{{Kind: TypeSubject, Name: name}},
		Summary: fmt.Sprintf("%s is the last exception of %s", name, threadName(threads[0])),
		Details: []string{"The thread list keeps a thread's last exception for a while after it has been handled."},
		Next:    []Command{Commandf("!pe %s", threads[0].Managed.ExceptionAddress), p.managedStackCommand(threads[0])},
	}
	if len(threads) > 1 {
		f.Summary = fmt.Sprintf("%s is the last exception of %s", name, words.Count(len(threads), "thread"))
	}
	for _, t := range threads {
		f.Subjects, f.Evidence = append(f.Subjects, threadSubject(t)), append(f.Evidence, cite(t.Managed.Line)...)
	}
	p.Report(f)
}

func judgeManagedException(p *Pass, f *fault) {
	e := f.managed
	if e == nil {
		judgeUnprintedException(p, f)
		return
	}
	root := e.Root()
	v := verdict{kind: root.Type}
	v.Summary, v.Evidence = e.Type, cite(e.Line, e.MessageLine)
	if f.doubt == "" && (e.Unhandled || f.exception != nil) {
		v.Summary = "Unhandled " + e.Type
	}
	if e.Message != "" {
		v.Details = append(v.Details, "Message: "+words.Shorten(e.Message, maxMessage))
	}
	for inner := e; inner != nil; inner = inner.Inner {
		if v.Subjects = append(v.Subjects, Subject{Kind: TypeSubject, Name: inner.Type, Address: inner.Object}); inner != e {
			v.Details = append(v.Details, "It wraps "+joinWords(": ", inner.Type, words.Shorten(inner.Message, maxMessage)))
		}
	}
	if root != e {
		v.Summary, v.Evidence = v.Summary+", caused by "+root.Type, append(v.Evidence, cite(root.Line)...)
		if root.MessageLine == 0 && root.Object != 0 {
			v.Next = append(v.Next, Commandf("!pe %s", root.Object))
		}
	}
	nested := nestedUnder(p.Target, e)
	for _, earlier := range nested {
		v.Details = append(v.Details, "It was thrown while handling "+joinWords(": ", earlier.Type, words.Shorten(earlier.Message, maxMessage)))
		v.Subjects = append(v.Subjects, Subject{Kind: TypeSubject, Name: earlier.Type, Address: earlier.Object})
	}
	loose := e.Asked && f.doubt != ""
	if nested == nil && !loose {
		v.Next = append(v.Next, "!pe -nested")
	}
	if v.Next = append(v.Next, p.managedStackCommand(f.thread())); loose {
		v.Next = []Command{Commandf("!gcroot %s", e.Object), "!threads"}
	}
	p.reportFault(f, v)
}

// nestedUnder returns the exceptions that !pe -nested printed after this one.
func nestedUnder(t *model.Target, e *model.ManagedException) (nested []*model.ManagedException) {
	const most = 3
	for _, next := range t.Crash.Managed[slices.Index(t.Crash.Managed, e)+1:] {
		if !next.Nested || len(nested) == most {
			break
		}
		nested = append(nested, next)
	}
	return nested
}

// unprintedType returns the exception's type from the thread's row, or else from a
// bucket such as CLR_EXCEPTION_System.IO.IOException_80070070_app.exe!Main.
func (p *Pass) unprintedType(f *fault) (string, model.Line) {
	if t := f.thread(); t != nil && t.Managed != nil && t.Managed.Exception != "" {
		return t.Managed.Exception, t.Managed.Line
	}
	bucket, _ := p.analysisOf(f).Field("FAILURE_BUCKET_ID", "Failure.Bucket")
	rest, managed := strings.CutPrefix(bucket.Value, "CLR_EXCEPTION_")
	if name, _, _ := strings.Cut(rest, "_"); managed && strings.HasSuffix(name, "Exception") {
		return name, bucket.Line
	}
	return "", 0
}

// judgeUnprintedException reports a managed throw that the log has no !pe for.
func judgeUnprintedException(p *Pass, f *fault) {
	throw := p.frameIn(f, knowledge.ManagedThrow)
	t := f.thread()
	// The runtime puts one of these on the thread as it gives up.
	gaveUp := f.exception != nil && f.exception.Event && t != nil && t.Managed != nil && slices.Contains(fatalTypes, t.Managed.Exception)
	if !gaveUp && !isManagedCode(f.code) && (throw < 0 || f.from < 0 || f.code == codeAccessViolation || !p.isOnlyPlumbing(f.trace, f.from, throw)) {
		return
	}
	v := verdict{Finding: Finding{Evidence: cite(f.headline(), frameLine(f.trace, throw)), Next: []Command{"!pe -nested", p.managedStackCommand(f.thread())}}}
	if name, line := p.unprintedType(f); name != "" {
		v.kind, v.Subjects, v.Evidence = name, []Subject{{Kind: TypeSubject, Name: name}}, append(v.Evidence, cite(line)...)
	} else if v.Details = []string{"The log does not show its type."}; isManagedCode(f.code) && f.exception != nil && len(f.exception.Parameters) > 0 {
		v.Details = []string{"The log does not show its type. Its HRESULT is " + namedCode(model.Code(f.exception.Parameters[0])) + "."}
	}
	if v.Summary = cmp.Or(v.kind, ".NET exception"); f.doubt == "" {
		v.Summary = "Unhandled " + v.Summary
	}
	p.reportFault(f, v)
}
