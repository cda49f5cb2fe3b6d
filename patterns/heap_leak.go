package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var heapLeak = Detector{
	ID:        "heap-leak",
	Title:     "A native heap is very large, or keeps growing",
	Catalogue: "Memory Leak (process heap)",
	Explanation: `Memory from malloc, new or HeapAlloc that is never freed swells one heap in "!heap -s", and usually shows as
one block size in "!heap -stat -h". "!heap -flt s SIZE" lists those blocks. Their contents hint at the owner, and
after "gflags /i app.exe +ust" and a restart, "!heap -p -a ADDRESS" gives the stack that allocated one.`,
	LookAlikes: `Reserved memory costs only addresses, and a heap that is mostly free is fragmented, not leaking. One size
can be most of a small heap. A cache looks like a leak until a later log shows that it has stopped growing.`,
	Severity: Warning,
	Needs: []*Need{{What: "heap sizes", User: "!heap -s", Applies: func(t *model.Target) bool { return !t.DotnetDump },
		Shown: func(t *model.Target) bool { return len(t.Memory.Heaps)+len(t.Memory.HeapStats) > 0 }}},
	Thresholds: []Threshold{
		{"heap_mb", 1024, "A heap of a 64-bit process is reported with this much in use."},
		{"x86_heap_mb", 500, "The same in a 32-bit process."},
		{"size_mb", 50, "Blocks of one size are reported when they take this much, if they also have size_percent."},
		{"size_percent", 50, "See size_mb. It is their share of the heap's busy bytes."},
		{"size_blocks", 10, "They must also be this many, as a few large buffers are no leak."},
		{"growth_mb", 20, "A heap whose commit rises over three listings, by half and by this much, is reported."},
	},
	Run: findHeapLeaks,
}

// suspectHeap is what the log says of one heap. Either part can be missing.
type suspectHeap struct {
	model.NativeHeap
	// all is what every heap of the process has in use.
	all     uint64
	history growth
	sizes   []model.BlockSize
}

func (p *Pass) largeHeap() uint64 {
	if p.Target.Arch == model.X86 {
		return p.megabytes("x86_heap_mb")
	}
	return p.megabytes("heap_mb")
}

// heapInUse counts each large block whose size is not printed at the least that it can be.
func heapInUse(h model.NativeHeap) uint64 {
	const smallestLargeBlock = 508 << 10
	return h.Busy() - h.LargeBytes + max(h.LargeBytes, uint64(h.LargeBlocks)*smallestLargeBlock)
}

func listHeaps(memory *model.Memory) []*suspectHeap {
	var heaps []*suspectHeap
	byAddress := map[model.Address]*suspectHeap{}
	heapAt := func(address model.Address) *suspectHeap {
		if byAddress[address] == nil {
			byAddress[address] = &suspectHeap{NativeHeap: model.NativeHeap{Address: address}}
			heaps = append(heaps, byAddress[address])
		}
		return byAddress[address]
	}
	for _, summary := range memory.Heaps {
		var all uint64
		for _, row := range summary.Heaps {
			all += heapInUse(row)
		}
		for _, row := range summary.Heaps {
			h := heapAt(row.Address)
			h.NativeHeap, h.all, h.history = row, all, append(h.history, model.Figure{Line: row.Line, Value: row.Committed})
		}
	}
	for _, stats := range memory.HeapStats {
		if len(stats.Sizes) == 0 {
			continue
		}
		address := stats.Heap
		if address == 0 && len(heaps) > 0 {
			address = slices.MaxFunc(heaps, func(a, b *suspectHeap) int { return cmp.Compare(a.Committed, b.Committed) }).Address
		}
		heapAt(address).sizes = largestFirst(stats.Sizes, func(size model.BlockSize) uint64 { return size.Total })
	}
	return largestFirst(heaps, func(h *suspectHeap) uint64 { return heapInUse(h.NativeHeap) })
}

func findHeapLeaks(p *Pass) {
	heaps := listHeaps(&p.Target.Memory)
	for _, h := range heaps {
		oneSize := len(h.sizes) > 0 && h.sizes[0].Total >= p.megabytes("size_mb") && float64(h.sizes[0].Blocks) >= p.Threshold("size_blocks") &&
			h.sizes[0].Percent.Value >= p.Threshold("size_percent")
		var listed uint64
		for _, size := range h.sizes {
			listed += size.Total
		}
		// Commit that is mostly free again is no growth.
		growing := h.history.steady(p.megabytes("growth_mb")) && h.Free < h.Committed/2
		if inUse := max(heapInUse(h.NativeHeap), listed); inUse > 0 && (oneSize || growing || inUse >= p.largeHeap()) {
			reportHeapLeak(p, h, inUse)
		}
	}
	switch space := p.Target.Memory.LatestAddressSpace(); {
	case len(p.Found("heap-leak")) > 0:
	case len(heaps) > 0 && heaps[0].all >= p.largeHeap() && heaps[0].sizes == nil:
		p.NotChecked(fmt.Sprintf("the heaps have %s in use together, but the log does not show in what blocks", words.Bytes(heaps[0].all)), Commandf("!heap -stat -h %s", heaps[0].Address))
	case space != nil && p.Target.Memory.LatestHeaps() == nil:
		judgeHeapAddresses(p, space)
	}
}

func reportHeapLeak(p *Pass, h *suspectHeap, inUse uint64) {
	f := Finding{Confidence: Likely, Subjects: []Subject{{Kind: MemorySubject, Address: h.Address, Name: "heap"}}, Evidence: cite(h.Line, h.LargeLine)}
	name := "a heap"
	f.Next = []Command{"!heap -s"}
	if h.Address != 0 {
		name, f.Next = "heap "+h.Address.String(), []Command{Commandf("!heap -stat -h %s", h.Address)}
	}
	f.Summary = fmt.Sprintf("Suspected heap leak: %s has %s in use", name, words.Bytes(inUse))
	if h.all > heapInUse(h.NativeHeap) {
		f.Summary += ", " + percentOf(inUse, h.all) + " of all heaps"
	}
	if h.LargeBlocks > 0 && heapInUse(h.NativeHeap)-(h.Busy()-h.LargeBytes) >= inUse/4 {
		f.Details = append(f.Details, fmt.Sprintf("That counts %s of at least 508 KB each, which the Commit column leaves out.", words.Count(h.LargeBlocks, "large block")))
	}
	if len(h.sizes) > 0 {
		describeBlockSizes(p, &f, h.sizes, inUse)
	}
	if p.Target.Arch == model.X86 && inUse >= p.largeHeap() {
		f.Details = append(f.Details, "A 32-bit process has 2 GB of addresses, or at most 4.")
	}
	h.history.describe(&f, words.Bytes)
	f.Signature = strings.TrimSpace(imageKey(programOf(p.Target)) + " " + cmp.Or(f.Signature, sizesSignature(h.sizes, inUse), string(h.Kind), "heap"))
	p.Report(f)
}

// sizesSignature names the sizes that each fill a quarter of the heap. They are in
// order of size, as which of two leads can change from one log to the next.
func sizesSignature(sizes []model.BlockSize, inUse uint64) string {
	var leading []uint64
	for _, size := range sizes {
		if size.Total > inUse/4 {
			leading = append(leading, size.Size)
		}
	}
	if leading == nil {
		return ""
	}
	slices.Sort(leading)
	signature := "blocks of"
	for _, size := range leading {
		signature += fmt.Sprintf(" %#x", size)
	}
	return signature
}

// describeBlockSizes names the sizes that fill the heap, and the owner of one if the log shows it.
func describeBlockSizes(p *Pass, f *Finding, sizes []model.BlockSize, inUse uint64) {
	const named = 3
	top := sizes[0]
	f.Next = []Command{Commandf("!heap -flt s %x", top.Size)}
	for i, size := range sizes[:min(len(sizes), named)] {
		if i > 0 && size.Total < inUse/10 {
			break
		}
		share := percentOf(size.Total, inUse)
		if size.Percent.Known {
			share = percentOf(int(100*size.Percent.Value), 100*100)
		}
		f.Details = append(f.Details, fmt.Sprintf("Blocks of 0x%x bytes take %s of it: %s in %s.", size.Size, share, words.Bytes(size.Total), words.Count(size.Blocks, "block")))
		f.Evidence = append(f.Evidence, cite(size.Line)...)
	}
	blocks := p.Target.Memory.BusyBlocks
	if i := slices.IndexFunc(blocks, func(b *model.BusyBlock) bool { return b.Size == top.Size }); i >= 0 {
		b := blocks[i]
		f.Next = []Command{Commandf("!heap -p -a %s", b.Address), Commandf("dc %s", b.Address)}
		if b.Class != "" {
			f.Details = append(f.Details, fmt.Sprintf("A block of 0x%x bytes holds an object of class %s.", b.Size, b.Class))
			f.Signature, f.Subjects, f.Evidence = b.Class, append(f.Subjects, Subject{Kind: TypeSubject, Name: b.Class}), append(f.Evidence, cite(b.ClassLine)...)
		}
	}
	for _, b := range p.Target.Crash.HeapBlocks {
		if b.Freed || b.UserSize != top.Size {
			continue
		}
		if name := p.blameWork(f, b.Trace); name != "" {
			f.Details = append(f.Details, fmt.Sprintf("A block of 0x%x bytes was allocated by %s.", top.Size, name))
			f.Subjects, f.Next = append(f.Subjects, Subject{Kind: FrameSubject, Name: name}), append([]Command{moduleCommand(f.Blame.Module)}, f.Next...)
			return
		}
	}
}

// judgeHeapAddresses goes by !address -summary, whose Heap row counts reserved memory too.
func judgeHeapAddresses(p *Pass, space *model.AddressSpace) {
	large := p.largeHeap()
	if space.Narrow {
		large = p.megabytes("x86_heap_mb")
	}
	i := slices.IndexFunc(space.Uses, func(use model.AddressUse) bool { return strings.HasPrefix(use.Name, "Heap") && use.Size >= large })
	if i < 0 {
		return
	}
	heaps := space.Uses[i]
	if !space.Reserved.Known() || heaps.Size < large+space.Reserved.Value {
		p.NotChecked(fmt.Sprintf("heaps take %s of addresses, but the log does not show how much of that is in use", words.Bytes(heaps.Size)), "!heap -s")
		return
	}
	f := Finding{Confidence: Possible, Signature: strings.TrimSpace(imageKey(programOf(p.Target)) + " all heaps"), Subjects: []Subject{memorySubject("heap")},
		Evidence: cite(heaps.Line, space.Reserved.Line, space.Committed.Line), Next: []Command{"!heap -s"}}
	f.Summary = fmt.Sprintf("Suspected heap leak: heaps take %s, of which at least %s is committed", words.Bytes(heaps.Size), words.Bytes(heaps.Size-space.Reserved.Value))
	growth{}.describe(&f, nil)
	p.Report(f)
}
