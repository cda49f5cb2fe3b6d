package patterns

import (
	"fmt"
	"slices"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var blockedFinalizer = Detector{
	ID:    "blocked-finalizer",
	Title: "The .NET finalizer thread is blocked",
	Explanation: `One thread runs every finalizer in a .NET process. While it is blocked no finalizable object is freed, nor
anything that such an object refers to, so memory and handles grow until the process fails. The usual causes are a
finalizer that takes a lock or sleeps, and the release of a COM object whose single-threaded apartment is not
taking messages.`,
	LookAlikes: `A finalizer thread that waits for work (WaitForFinalizerEvent) or for a garbage collection to end, and large
counts of "finalizable" objects, which are alive and not waiting for anything.`,
	Severity: Warning,
	Needs: []*Need{needManagedStacks, {What: "finalizer queue", User: "!finalizequeue", Applies: isManaged, Shown: func(t *model.Target) bool {
		return anyStop(t, func(s *model.Stop) bool { return s.Runtime.Finalization != nil })
	}}},
	Thresholds: []Threshold{{"ready_objects", 1000, "This many objects ready for finalization are a backlog, unless the finalizer thread is seen to be idle."}},
	PerStop:    true,
	Run:        findBlockedFinalizer,
}

var (
	finalizing = knowledge.Frames(`*.Finalize *FinalizeAllObjects* MethodTable::CallFinalizer System.GC.RunFinalizers RCWCleanupList::* SyncBlockCache::CleanupSyncBlocks
		Thread::DoExtraWorkForFinalizer`)
	finalizerThread    = knowledge.Frames("*FinalizerThreadWorker *FinalizerThreadStart")
	finalizerIdle      = knowledge.Frames("*WaitForFinalizerEvent")
	awaitingCollection = knowledge.Frames("*WaitUntilGCComplete *gc_heap::wait_for_gc_done Thread::RareDisablePreemptiveGC")
	crossApartment     = knowledge.Frames("GetToSTA MTAThreadDispatchCrossApartmentCall CtxEntry::EnterContext")
	fileIO             = knowledge.Frames("NtWriteFile NtFlushBuffersFile*")
	awaitingFinalizers = knowledge.Frames("*WaitForPendingFinalizers* *FinalizerThreadWait")
)

func findBlockedFinalizer(p *Pass) {
	queue := p.Stop.Runtime.Finalization
	backlog := queue != nil && float64(queue.Ready) >= p.Threshold("ready_objects")
	for _, trace := range tracesWith(p, finalizing) {
		t := trace.Thread
		if !isFinalizerThread(p, trace) || anyTraceHas(p, t, awaitingCollection) || anyTraceHas(p, t, handlingException) {
			continue
		}
		if activity := activityOf(p, trace); activity.Blocked || backlog {
			reportBlockedFinalizer(p, trace, activity.Phrase, activity.Blocked)
			return
		}
	}
	if !backlog || len(tracesWith(p, finalizerIdle)) > 0 {
		return
	}
	f := Finding{Confidence: Likely, Signature: "backlog", Evidence: cite(queue.Line), Next: []Command{"!threads", "!finalizequeue -allReady"},
		Summary: fmt.Sprintf("%s wait for the finalizer thread, which is blocked or cannot keep up", words.Count(queue.Ready, "object")),
		Details: []string{"A working finalizer empties this queue after each collection. Its native stack shows what holds it up."}}
	if i := slices.IndexFunc(p.Stop.Threads, func(t *model.Thread) bool { return t.Managed != nil && t.Managed.Finalizer }); i >= 0 {
		t := p.Stop.Threads[i]
		f.Subjects, f.Next[0] = []Subject{threadSubject(t)}, p.stackCommand(t)
	}
	p.Report(f)
}

// isFinalizerThread is needed because other threads also clean up COM wrappers, and
// anyone can name a method Finalize.
func isFinalizerThread(p *Pass, trace *model.Trace) bool {
	switch stack := trace.Stack; {
	case trace.Thread.Managed != nil:
		return trace.Thread.Managed.Finalizer
	case p.frames.Has(stack, finalizerThread):
		return true
	default:
		return !p.frames.Has(stack, knowledge.Roots) && !slices.ContainsFunc(stack.Sites[p.frames.Last(stack, finalizing)+1:], p.frames.IsThirdParty)
	}
}

func anyTraceHas(p *Pass, t *model.Thread, set *knowledge.FrameSet) bool {
	return slices.ContainsFunc(t.Traces, func(trace *model.Trace) bool { return p.frames.Has(trace.Stack, set) })
}

func reportBlockedFinalizer(p *Pass, trace *model.Trace, doing string, blocked bool) {
	t := trace.Thread
	g := alone(p, trace)
	f := g.describe(p, 0)
	f.Evidence = append(f.Evidence, cite(frameLine(trace, p.frames.First(trace.Stack, finalizing)))...)
	f.Confidence, f.Signature = Likely, callerSignature(p, trace.Stack, 0)
	who := "The finalizer thread"
	if t.Label() != "" {
		who = "Finalizer " + threadName(t)
	}
	f.Summary = fmt.Sprintf("%s %s%s, so no other object can be finalized", who, doing, g.place("in"))
	if blocked && p.frames.Has(trace.Stack, fileIO) {
		f.Confidence = Possible // a finalizer that flushes a file is soon done
	}
	if !blocked {
		f.Summary = fmt.Sprintf("%s is stuck or too slow%s", who, g.place("in"))
	}
	f.Next = []Command{p.managedStackCommand(t), "!finalizequeue -detail"}
	if anyTraceHas(p, t, crossApartment) {
		f.Details = append(f.Details, "It is releasing a COM object whose single-threaded apartment is not taking messages. Look at the threads that !threads marks STA.")
		f.Next = []Command{"!threads", "!finalizequeue -detail"}
	}
	if queue := p.Stop.Runtime.Finalization; queue != nil && queue.Ready > 0 {
		f.Details, f.Evidence = append(f.Details, fmt.Sprintf("Behind it %s %s.", words.Agree(queue.Ready, "waits", "wait"), words.Count(queue.Ready, "object"))), append(f.Evidence, cite(queue.Line)...)
		if blocked && float64(queue.Ready) >= p.Threshold("ready_objects") {
			f.Confidence = Certain
		}
	}
	if n := len(tracesWith(p, awaitingFinalizers)); n > 0 {
		f.Details = append(f.Details, fmt.Sprintf("%s %s for it in WaitForPendingFinalizers.", words.Count(n, "thread"), words.Agree(n, "waits", "wait")))
	}
	f.Details = append(f.Details, blocksOthers(p, t))
	reported := p.Report(f)
	linkToHang(p, t, reported)
	linkToCauseOn(p, t, reported, messageBox.ID, syncOverAsync.ID)
}
