package patterns

import (
	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// fromStacks finds the faults that only frames show.
func (x *faultFinder) fromStacks() {
	signs := map[*model.Stack]stackSign{}
	for _, stop := range x.Target.Stops {
		for _, trace := range stop.Traces {
			sign, seen := signs[trace.Stack]
			if !seen {
				sign = x.signOn(trace.Stack)
				signs[trace.Stack] = sign
			}
			if sign != noSign && isCurrent(trace) && x.hasRoom(trace.Line) {
				x.fromStack(stop, trace, sign)
			}
		}
	}
}

// stackSign is how surely a stack shows a crash.
type stackSign uint8

const (
	noSign stackSign = iota
	// raisedSign is an exception on its way to a handler that may exist.
	raisedSign
	// nullCallSign is a top frame in the null region.
	nullCallSign
	fatalSign
)

// trustedFrame returns the first frame in the set whose name can be believed, or -1. With
// only exports for symbols, a name far from its function's start is just the nearest
// one. And a program's own Abort or Terminate is not the C runtime's.
func (x *faultFinder) trustedFrame(stack *model.Stack, set *knowledge.FrameSet) int {
	const largestRoutine = 0x1000
	for i := x.frames.First(stack, set); i >= 0; i = x.frames.Next(stack, set, i+1) {
		s := stack.Sites[i]
		own := s.Function == "Abort" || s.Function == "Terminate" || s.Function == "terminate" && x.frames.IsThirdParty(s) && x.frames.Waiting(stack)
		if s.Offset.Value < largestRoutine && !own {
			return i
		}
	}
	return -1
}

func (x *faultFinder) signOn(stack *model.Stack) stackSign {
	has := func(set *knowledge.FrameSet) bool { return x.trustedFrame(stack, set) >= 0 }
	atTop := func(set *knowledge.FrameSet) bool {
		i := x.trustedFrame(stack, set)
		if i < 0 {
			return false
		}
		working := x.frames.Telling(stack, 0)
		return working > i || working < 0 && i+1 < len(stack.Sites)
	}
	throws := func(set *knowledge.FrameSet) bool {
		caught := x.frames.First(stack, knowledge.Catching)
		return atTop(set) && (caught < 0 || caught > x.frames.First(stack, set))
	}
	sites := stack.Sites
	switch {
	case has(bugchecking), has(knowledge.Reporting), has(knowledge.CookieChecks), has(knowledge.HeapFailure), atTop(knowledge.GivingUp):
		return fatalSign
	case has(knowledge.UserDispatch) && x.userDispatcherOn(stack) >= 0, throws(cppThrow), throws(knowledge.ManagedThrow), atTop(handleChecks):
		return raisedSign
	case len(sites) > 1 && sites[0].Raw() && sites[0].Offset.Known && sites[0].Offset.Value < nullRegion && sites[1].Module != "":
		return nullCallSign
	}
	return noSign
}

func (x *faultFinder) fromStack(stop *model.Stop, trace *model.Trace, sign stackSign) {
	f := &fault{stop: stop}
	x.takeTrace(f, trace)
	isKernels := x.frames.Has(trace.Stack, bugchecking)
	same := x.known(func(known *fault) bool {
		switch {
		case known.stop != stop:
			return false
		case isKernels:
			return known.bugcheck != nil || known.trace != nil && x.frames.Has(known.trace.Stack, bugchecking)
		case known.trace != nil && (known.trace.Stack == trace.Stack || known.trace.Thread == trace.Thread):
			return true
		case trace.Kind == model.ManagedTrace && known.managedTrace() == trace:
			return true
		}
		return known.site != nil && x.indexOfSite(trace.Stack, known.site) >= 0 && (f.site == nil || sameCode(known.site, f.site) || known.exception != nil)
	})
	if same != nil {
		if same.dispatch == nil && (isKernels || same.bugcheck == nil) {
			same.dispatch, same.dispatcher = f.dispatch, f.dispatcher
		}
		return
	}
	switch sign {
	case raisedSign:
		if x.isForFirstChance(stop) {
			return
		}
		f.doubt = "The stack shows the exception being raised, but not that nothing handles it."
	case nullCallSign:
		// kc prints 0x0 for any frame outside a module, and a thread with no context has no address at all.
		if trace.NamesOnly || trace.Kind == model.ManagedTrace || x.Target.Crash.Bugcheck != nil || x.frames.Is(trace.Stack.Sites[1], knowledge.Plumbing) {
			return
		}
	}
	if f.site != nil && f.site.Raw() && f.site.Offset.Value < nullRegion && !trace.NamesOnly && (f.from+1 < len(trace.Stack.Sites)) {
		f.access, f.touched, f.touchedLine = model.ExecuteAccess, model.Some(model.Address(f.site.Offset.Value)), f.siteLine
	}
	if isKernels {
		x.takeBugcheck(f, bugcheckOn(trace, x.frames.First(trace.Stack, bugcheckWithArguments)))
	}
	x.add(f)
}

// isForFirstChance reports whether the stop's stacks were printed for an exception that
// the program had yet to see.
func (x *faultFinder) isForFirstChance(stop *model.Stop) bool {
	return stop != x.Target.LastStop() || x.firstChance[stop]
}
