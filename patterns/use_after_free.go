package patterns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

var useAfterFree = Detector{
	ID:    "use-after-free",
	Title: "Memory was used after it had been freed",
	Explanation: `The bad address lies in a block that !heap -p -a or !pool shows as free, or it was read out of freed
memory and so is one of the values that debug heaps fill freed blocks with (feeefeee, dddddddd, f0f0f0f0, e5e5e5e5).
Special pool and the heap can also say so themselves. With page heap, the stack that freed the block is named too.`,
	LookAlikes: `The same fills in a memory listing or in a register that the instruction does not use mean nothing.
baadf00d and cdcdcdcd mark memory that was never written, and are reported as invalid-pointer.`,
	Severity: Error,
	Run:      eachFault(judgeUseAfterFree),
}

type fill struct {
	value uint32
	what  string
}

var freedFills = []fill{
	{0xfeeefeee, "the debug heap"}, {0xdddddddd, "the debug C runtime"}, {0xf0f0f0f0, "page heap"}, {0xe5e5e5e5, "jemalloc"},
}

// fillNear returns the fill that the address is a field's offset away from.
func fillNear(address model.Address, fills []fill) (fill, bool) {
	const reach = 0x1000
	for _, f := range fills {
		for _, base := range []uint64{uint64(f.value), uint64(f.value)<<32 | uint64(f.value)} {
			if uint64(address)-base+reach < 2*reach {
				return f, true
			}
		}
	}
	return fill{}, false
}

// pointers returns the bad address, and the registers that it was made from.
func (f *fault) pointers() []model.Register {
	pointers := []model.Register{{Line: f.touchedLine, Name: "The address", Value: uint64(f.touched.Value)}}
	if i := f.instruction(); i != nil {
		for _, name := range addressRegisters(i) {
			if r, ok := f.context.Register(name); ok {
				pointers = append(pointers, r)
			}
		}
	}
	return pointers
}

// freedMemory says what shows that the fault's address is in, or came from, freed memory. It is nil if nothing does.
func (p *Pass) freedMemory(f *fault) *Finding {
	if !f.touched.Known {
		return nil
	}
	at := f.touched.Value
	for _, b := range p.Target.Crash.HeapBlocks {
		if b.Freed && (at == b.Address || at-b.Start < model.Address(b.Size) || at-b.User < model.Address(b.UserSize)) {
			found := &Finding{Details: []string{"The address is in a heap block that has been freed."}, Evidence: cite(f.touchedLine, b.Line)}
			if s := p.suspectOn(b.Trace, 0); s.site != nil {
				found.Details = []string{"The block was freed by " + frameName(s.site) + "."}
				found.Subjects, found.Evidence = []Subject{frameSubject(s.site)}, append(found.Evidence, cite(s.line)...)
			}
			return found
		}
	}
	for _, b := range p.Target.Crash.PoolBlocks {
		if b.Freed && at-b.Address < model.Address(b.Size) {
			return &Finding{Details: []string{fmt.Sprintf("The address is in a free pool block, last tagged %q.", b.Tag)}, Evidence: cite(f.touchedLine, b.Line), Confidence: Likely}
		}
	}
	for _, pointer := range f.pointers() {
		if fill, ok := fillNear(model.Address(pointer.Value), freedFills); ok && p.Target.Mode != model.KernelMode {
			detail := fmt.Sprintf("%s comes from %x, with which %s fills freed blocks, so the pointer was read out of one.", pointer.Name, fill.value, fill.what)
			return &Finding{Details: []string{detail}, Evidence: cite(pointer.Line), Confidence: Likely}
		}
	}
	return nil
}

func judgeUseAfterFree(p *Pass, f *fault) {
	const changedAfterFree = 0xd
	var v verdict
	switch found := p.freedMemory(f); {
	case found != nil:
		v.Finding = *found
		v.Summary = "Use after free: " + f.attempt()
	case f.is(0xcc, 0xd5):
		v.Summary, v.Details = "Use after free", []string{f.meaning()}
		if f.touched.Known {
			v.Summary += ": " + f.attempt()
		}
	case f.isKind(0x13a, 0xb), f.verifier != nil && f.verifier.Code == changedAfterFree,
		f.heap != nil && (f.heap.Kind == "HEAP_FAILURE_USAGE_AFTER_FREE" || strings.Contains(f.heap.Message, "after it was freed")):
		v.Summary, v.victim, v.Details, v.Evidence = "A block was written to after it was freed", true, []string{f.heapSaid(), victimNote("block")}, f.complaints()
	default:
		return
	}
	v.Next = []Command{"!heap -s -v"}
	if at := f.damagedAddress(); at != 0 && !slices.ContainsFunc(p.Target.Crash.HeapBlocks, func(b *model.HeapBlock) bool { return b.Freed }) {
		v.Next = []Command{p.byMode(Commandf("!verifier 80 %s", at), Commandf("!heap -p -a %s", at))}
	}
	if _, isFill := fillNear(f.touched.Value, freedFills); isFill || len(p.Target.Crash.HeapBlocks) > 0 {
		v.Next = []Command{"ub @$ip", "dv"}
	}
	p.reportFault(f, v)
}
