package patterns

import (
	"slices"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var (
	bugchecking    = knowledge.Frames("KeBugCheck KeBugCheckEx KeBugCheck2 KiBugCheckDebugBreak")
	kernelDispatch = knowledge.Frames("KiDispatchException KiExceptionDispatch* KiFastFailDispatch CommonDispatchException")
	cppThrow       = knowledge.Frames("CxxThrowException")
	cppHandlers    = knowledge.Frames("CxxFrameHandler*")
	terminating    = knowledge.Frames("terminate")
	dumpWriting    = knowledge.Frames("MiniDumpWriteDump NtGetContextThread")
	endingProcess  = knowledge.Frames("NtTerminateProcess")
	handleChecks   = knowledge.Frames("KiRaiseUserExceptionDispatcher")
)

// isCurrent reports whether the trace is where a thread is, or was when it crashed.
func isCurrent(trace *model.Trace) bool { return trace.Kind != model.RecordedTrace }

// dispatcherOn returns the frame that took over from the one that faulted, or -1.
func (p *Pass) dispatcherOn(stack *model.Stack) int {
	crash := p.frames.First(stack, bugchecking)
	if crash < 0 {
		return p.userDispatcherOn(stack)
	}
	// A trap is innocent if real work was being done for it, such as paging in.
	trap := p.frames.Next(stack, knowledge.Traps, crash)
	dispatch := p.frames.Next(stack, kernelDispatch, crash)
	if working := p.frames.Telling(stack, crash); trap >= 0 && (working < 0 || working > trap || dispatch >= 0 && dispatch < trap) {
		return trap
	}
	return dispatch
}

// userDispatcherOn returns the dispatch of the first exception that found no handler. Of
// nested ones the outermost came first, but one beneath a catch block has been dealt with.
func (p *Pass) userDispatcherOn(stack *model.Stack) int {
	caught, dispatcher := p.frames.First(stack, knowledge.Catching), -1
	for i := p.frames.First(stack, knowledge.UserDispatch); i >= 0 && (caught < 0 || i < caught); i = p.frames.Next(stack, knowledge.UserDispatch, i+1) {
		dispatcher = i
	}
	return dispatcher
}

// fatalThrowOn returns the throw whose search for a handler ended in terminate, or -1. With
// only exports for symbols, the dispatcher between the two has another routine's name.
func (p *Pass) fatalThrowOn(stack *model.Stack) int {
	terminate := p.frames.First(stack, terminating)
	if terminate < 0 || !p.frames.IsSystem(stack.Sites[terminate]) || p.frames.Has(stack, knowledge.Catching) {
		return -1
	}
	if search := p.frames.Next(stack, cppHandlers, terminate); search >= 0 {
		return p.frames.Next(stack, cppThrow, search)
	}
	return -1
}

// pageFaultOn returns the trap that a bugcheck for a bad access came straight from, or -1.
// The memory manager's frames between them have other names in each build.
func (p *Pass) pageFaultOn(f *fault, stack *model.Stack) int {
	const reach = 8
	crash := p.frames.Last(stack, bugchecking)
	if trap := p.frames.Next(stack, knowledge.Traps, crash); crash >= 0 && trap <= crash+reach && f.is(0x50, 0xbe, 0xcc, 0xcd, 0xce, 0xd5, 0xd6, 0xfc) {
		return trap
	}
	return -1
}

// takeTrace makes the trace the fault's stack, and finds the frame that faulted.
func (x *faultFinder) takeTrace(f *fault, trace *model.Trace) {
	sites, dispatcher := trace.Stack.Sites, x.dispatcherOn(trace.Stack)
	if dispatcher < 0 {
		dispatcher = x.pageFaultOn(f, trace.Stack)
	}
	f.trace, f.from = trace, x.indexOfSite(trace.Stack, f.site)
	if dispatcher >= 0 {
		f.dispatch, f.dispatcher = trace, dispatcher
	} else if reporter := x.frames.Last(trace.Stack, knowledge.Reporting); reporter >= 0 {
		f.dispatch, f.dispatcher = trace, reporter
	}
	switch {
	case dispatcher >= 0 && (f.from < 0 || f.from < dispatcher && x.raises(sites[f.from])):
		// A handler that gives up is not the fault.
		f.from = dispatcher + 1
	case f.from < 0 && f.dispatch != trace:
		f.from = 0
	case f.from < 0:
		// Older C runtimes call the filter themselves, with no exception.
		f.from = max(x.frames.Next(trace.Stack, knowledge.CookieChecks, f.dispatcher), x.frames.Next(trace.Stack, knowledge.GivingUp, f.dispatcher))
	}
	if throw := x.fatalThrowOn(trace.Stack); throw >= 0 && f.dispatch == nil {
		f.from = throw
	}
	if f.bugcheck != nil && f.from == 0 && (f.site == nil || !sameCode(f.site, sites[0])) {
		// Without the kernel's symbols, its frames at the top are those that stop the machine.
		for f.from < len(sites) && sites[f.from].Function == "" && model.ModuleKey(sites[f.from].Module) == "nt" {
			f.from++
		}
		if f.from > 0 && f.from < len(sites) && sites[f.from].Raw() {
			f.from = x.frames.Telling(trace.Stack, f.from)
		}
	}
	if f.from == len(sites) {
		f.from = -1
	}
	// The top of a kernel stack is the bugcheck itself, and that of a one-frame analysis is made up.
	if f.site == nil && f.from >= 0 && !x.frames.Is(sites[f.from], bugchecking) && !x.frames.Is(sites[f.from], knowledge.MadeUp) {
		f.site, f.siteLine = sites[f.from], trace.FrameLine(f.from)
	}
}

func (x *faultFinder) indexOfSite(stack *model.Stack, site *model.Site) int {
	if site == nil {
		return -1
	}
	return slices.IndexFunc(stack.Sites, func(s *model.Site) bool { return sameCode(s, site) })
}

// findTrace picks the stack that most surely shows the fault. Logs often tie an event to
// its stack by nothing more than their order.
func (x *faultFinder) findTrace(f *fault) {
	var tid model.ID
	if f.exception != nil {
		tid = f.exception.Thread.TID
	}
	var best *model.Trace
	bestScore, byStack := 0, map[*model.Stack]int{}
	for _, trace := range f.stop.Traces {
		if !isCurrent(trace) || trace.Kind == model.ManagedTrace {
			continue
		}
		score, seen := byStack[trace.Stack]
		if !seen {
			score = x.scoreStack(f, trace.Stack)
			byStack[trace.Stack] = score
		}
		t, saved := trace.Thread, trace.Kind == model.AnalyzeTrace || trace.Kind == model.ContextTrace
		switch own := t != nil && (tid != 0 && t.TID == tid || tid == 0 && t.Event); {
		case trace.Kind == model.AnalyzeTrace && x.analysisOf(f) != nil, saved && (f.site == nil || score > 0):
			score += 3
		case own && (score > 0 || !x.isAftermath(f, trace.Stack)):
			score += 2
		case t != nil && tid != 0 && t.TID != 0:
			continue
		}
		if score > bestScore || score == bestScore && best != nil && len(trace.Stack.Sites) > len(best.Stack.Sites) && trace.Thread == best.Thread {
			best, bestScore = trace, score
		}
	}
	if f.from = -1; best != nil {
		x.takeTrace(f, best)
	} else if f.site == nil || f.site.Raw() {
		x.findTraceAfter(f, f.codeLine)
	}
}

// isAftermath reports whether the thread has left the fault, to wait, write the dump or end the process.
func (x *faultFinder) isAftermath(f *fault, stack *model.Stack) bool {
	return x.frames.Waiting(stack) || x.frames.Has(stack, dumpWriting) || f.code == codeAccessViolation && x.frames.Has(stack, endingProcess)
}

// takeFirstChanceTrace gives a second chance the stack that was printed at the first.
func (x *faultFinder) takeFirstChanceTrace(f *fault, first *model.Exception) {
	e := f.exception
	if f.trace == nil && e.Chance == model.SecondChance && first.Chance == model.FirstChance && first.Code == e.Code && first.Thread == e.Thread && e.Address.Known && first.Address == e.Address {
		earlier := &fault{stop: first.Stop}
		earlier.takeException(first)
		if x.findTrace(earlier); earlier.trace != nil {
			x.takeTrace(f, earlier.trace)
		}
	}
}

// scoreStack says how far the frames themselves point to the fault.
func (x *faultFinder) scoreStack(f *fault, stack *model.Stack) int {
	dispatcher := x.dispatcherOn(stack)
	switch at := x.indexOfSite(stack, f.site); {
	case at < 0 && f.ip.Known && stack.Sites[0].Raw() && stack.Sites[0].Offset.Value == uint64(f.ip.Value):
		return 8
	case at == 0, at > 0 && at == dispatcher+1:
		return 8
	case at > 0 && (at <= maxInlined || dispatcher >= 0):
		return 4
	case dispatcher >= 0, x.frames.Has(stack, knowledge.Reporting), x.frames.Has(stack, knowledge.HeapFailure), f.bugcheck != nil && x.frames.Has(stack, bugchecking):
		return 2
	}
	return 0
}

// maxInlined is how many inlined frames can stand above the function that an address is in.
const maxInlined = 8

// findTraceAfter takes the next stack in the log, if nothing shows that it is another thread's.
func (x *faultFinder) findTraceAfter(f *fault, line model.Line) {
	for _, stop := range x.Target.Stops[x.placeOf(f.stop):] {
		i := slices.IndexFunc(stop.Traces, func(t *model.Trace) bool { return t.Line > line && isCurrent(t) && t.Kind != model.ManagedTrace })
		if i >= 0 {
			if trace := stop.Traces[i]; !x.isAftermath(f, trace.Stack) && (trace.Thread.TID == 0 || trace.Thread.Current || trace.Thread.Event) {
				x.takeTrace(f, trace)
			}
			return
		}
		// A verifier's stop is printed before the break that it leads to.
		if f.exception != nil || stop != f.stop {
			return
		}
	}
}
