package patterns

import (
	"slices"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var needRawStack = &Need{What: "raw stack", Kernel: "dps @$csp-2000 L800", User: "dps @$csp-2000 L800", Applies: unasked, Shown: func(t *model.Target) bool {
	return anyStop(t, func(s *model.Stop) bool { return len(s.RawStacks) > 0 })
}}

// handlingException frames show that a thread is dealing with an exception now.
var handlingException = knowledge.Frames(`KiUserExceptionDispatch* RtlDispatchException KiDispatchException KiExceptionDispatch* UnhandledExceptionFilter
	WerpReportFault* RtlReportException* RtlRaiseException RaiseException KeBugCheck* RtlUnwind* RcConsolidateFrames RcFrameConsolidation`)

// residue is the return addresses of one kind that lie on one thread's raw stack.
type residue struct {
	// thread is nil when the log does not say whose stack it is.
	thread *model.Thread
	raw    *model.RawStack
	slots  []model.RawSlot
}

// findResidue returns the return addresses into the set that are not part of a real stack.
func findResidue(p *Pass, set *knowledge.FrameSet) (all []*residue) {
	// An address with no offset is a pointer to the function. One with a huge offset is
	// some other function, under the name of the nearest export.
	const largestOffset = 0x1000
	byThread := map[*model.Thread]*residue{}
	for _, raw := range p.Stop.RawStacks {
		for _, slot := range raw.Slots {
			if s := slot.Site; s == nil || s.Offset.Value == 0 || s.Offset.Value > largestOffset || !p.frames.Is(s, set) {
				continue
			}
			t := ownerOf(p, slot.At, raw.Thread)
			if byThread[t] == nil {
				byThread[t] = &residue{thread: t, raw: raw}
				all = append(all, byThread[t])
			}
			byThread[t].slots = append(byThread[t].slots, slot)
		}
	}
	return slices.DeleteFunc(all, func(r *residue) bool { return isHandlingException(p, r.thread) })
}

// boundedStacks holds the threads whose stack bounds are known, by address.
var boundedStacks = &shared[[]*model.Thread]{compute: func(p *Pass) []*model.Thread {
	threads := slices.DeleteFunc(slices.Clone(p.Stop.Threads), func(t *model.Thread) bool { return t.StackLimit == 0 || t.StackBase <= t.StackLimit })
	slices.SortFunc(threads, func(a, b *model.Thread) int { return compareAddress(a, b.StackLimit) })
	return threads
}}

func compareAddress(t *model.Thread, address model.Address) int {
	switch {
	case t.StackBase <= address:
		return -1
	case address < t.StackLimit:
		return 1
	}
	return 0
}

// stackOwner returns the thread whose stack is known to hold the address, or nil.
func stackOwner(p *Pass, address model.Address) *model.Thread {
	threads := boundedStacks.of(p)
	if i, found := slices.BinarySearchFunc(threads, address, compareAddress); found {
		return threads[i]
	}
	return nil
}

// ownerOf returns the thread whose stack holds the address. That is taken to be the
// thread that was current, unless the log shows otherwise. It can be nil.
func ownerOf(p *Pass, address model.Address, current model.ThreadRef) *model.Thread {
	if t := stackOwner(p, address); t != nil {
		return t
	}
	if r := regionAt(p.Target, address); r != nil && r.Thread != (model.ThreadRef{}) {
		current = r.Thread
	}
	t := p.Stop.Thread(current)
	if t == nil && current != (model.ThreadRef{}) {
		t = unlistedThreads.of(p)[current]
		if t == nil {
			t = &model.Thread{ThreadRef: current}
			unlistedThreads.of(p)[current] = t
		}
	}
	// A kernel thread's bounds say nothing of its user stack.
	if t != nil && t.StackBase != 0 && t.StackBase>>63 == address>>63 && p.Target.Mode != model.KernelMode {
		return nil
	}
	return t
}

// unlistedThreads holds the threads that only a prompt names.
var unlistedThreads = &shared[map[model.ThreadRef]*model.Thread]{compute: func(*Pass) map[model.ThreadRef]*model.Thread {
	return map[model.ThreadRef]*model.Thread{}
}}

// isHandlingException reports whether the thread is in an exception or crash now, which
// accounts for whatever lies on its stack. With a nil thread, any thread will do.
func isHandlingException(p *Pass, t *model.Thread) bool {
	anonymous := t == nil || t.Label() == ""
	if anonymous && (p.Target.Crash.Bugcheck != nil || anyInDispatch.of(p)) || t != nil && inDispatch(p, t.Traces) {
		return true
	}
	return slices.ContainsFunc(p.Target.Crash.Exceptions, func(e *model.Exception) bool {
		if !e.Event || e.Stop != p.Stop || e.Code>>30 != 3 || e.Code == codeApplicationHang {
			return false
		}
		owner := p.Stop.Thread(e.Thread)
		return anonymous || owner == nil || owner == t || t.Number.Known != owner.Number.Known
	})
}

func inDispatch(p *Pass, traces []*model.Trace) bool {
	return slices.ContainsFunc(traces, func(trace *model.Trace) bool {
		return trace.Kind != model.RecordedTrace && trace.Kind != model.ContextTrace && p.frames.Has(trace.Stack, handlingException)
	})
}

var anyInDispatch = &shared[bool]{compute: func(p *Pass) bool { return inDispatch(p, p.Stop.Traces) }}

// recordAt returns the exception record that .exr decoded at the address, or nil.
func recordAt(t *model.Target, address model.Address) *model.Exception {
	for _, e := range t.Crash.Exceptions {
		if e.Record == address && !e.Event && isFailureCode(e.Code) {
			return e
		}
	}
	return nil
}

// stackOf is "the raw stack of thread 3", or "a raw stack".
func stackOf(kind string, t *model.Thread) string {
	if t == nil || t.Label() == "" {
		return "a " + kind
	}
	return "the " + kind + " of " + threadName(t)
}
