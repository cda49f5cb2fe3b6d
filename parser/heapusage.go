package parser

import (
	"bytes"
	"math/bits"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// heapState follows !heap -s, -stat and -flt.
type heapState struct {
	// large collects the "Virtual block" lines, which stand before their heap's row.
	large model.NativeHeap
	// byCount is set when the percentages of -stat are of blocks, not of bytes.
	byCount bool
	// sampled holds the block that is kept of each size, and block that of the last row's size.
	sampled map[uint64]*model.BusyBlock
	block   *model.BusyBlock
}

var (
	heapSummaryBlock = &block{name: "!heap -s", loose: true}
	heapStatsBlock   = &block{name: "!heap -stat", loose: true}
	heapEntriesBlock = &block{name: "!heap -flt", loose: true}
)

func heapGrammars() []*grammar {
	return []*grammar{
		form[largeBlockLine](), form[ntHeapRow](), form[segmentHeapRow](),
		form[heapStatsHeading](), form[blockSizeRow](), form[busyBlockRow](), form[virtualTableLine](),
	}
}

// largeBlockLine is a block that a heap took straight from the system.
//
//	Virtual block: 0a3f0000 - 0a3f0000 (size 00000000)
type largeBlockLine struct {
	Size num `parser:"'Virtual' 'block' ':' Num '-' Num '(' 'size' @@ ')'"`
}

func (g *largeBlockLine) apply(a *assembler, l *line) bool {
	a.heapSummary(l)
	large := &a.memory.heap.large
	if large.LargeBlocks++; large.LargeLine == 0 {
		large.LargeLine = l.number
	}
	large.LargeBytes = min(large.LargeBytes+min(g.Size.hex(l), maxSize), maxSize)
	return true
}

func (a *assembler) heapSummary(l *line) *model.HeapSummary {
	if a.in(heapSummaryBlock) {
		return newest(a.target.Memory.Heaps)
	}
	a.memory.heap.large = model.NativeHeap{}
	return begin(a, heapSummaryBlock, &a.target.Memory.Heaps, model.HeapSummary{Line: l.number})
}

// addHeap takes a row if its figures could be a heap's, so that it needs no heading.
func (a *assembler) addHeap(l *line, address column, reserved, committed num, heap model.NativeHeap) bool {
	const granularity = 0x1000
	heap.Line, heap.Address, heap.Reserved, heap.Committed = l.number, address.address(l), reserved.kilobytes(l), committed.kilobytes(l)
	if heap.Address%granularity != 0 || !reserved.isDecimal(l) || !committed.isDecimal(l) {
		return false
	}
	summary := a.heapSummary(l)
	large := a.memory.heap.large
	if len(summary.Heaps) > 0 && summary.Heaps[0].Address == heap.Address {
		a.leave() // the next listing, with no prompt between
		summary = a.heapSummary(l)
	}
	a.sawMode(model.UserMode)
	a.sawAddress(address.narrow(l))
	heap.LargeBlocks, heap.LargeBytes, heap.LargeLine = max(heap.LargeBlocks, large.LargeBlocks), large.LargeBytes, large.LargeLine
	summary.Heaps, a.memory.heap.large = append(summary.Heaps, heap), model.NativeHeap{}
	return true
}

// ntHeapRow has Heap, Flags, Reserv, Commit, Virt and Free in KB, then List length,
// UCR, Virt blocks, Lock cont. and Fast heap.
//
//	00420000 00000002   48768  43096  48768   1929   715    16    0      3   LFH
type ntHeapRow struct {
	Heap      column `parser:"@@"`
	Flags     column `parser:"@@"`
	Reserved  num    `parser:"@@"`
	Committed num    `parser:"@@ Num"`
	Free      num    `parser:"@@"`
	Lists     short  `parser:"Num @@"`
	Large     short  `parser:"@@ Num Text?"`
}

func (g *ntHeapRow) apply(a *assembler, l *line) bool {
	const classMask = 0xf000
	heap := model.NativeHeap{Free: g.Free.kilobytes(l), LargeBlocks: g.Large.count(l)}
	switch g.Flags.hex(l) & classMask {
	case 0:
		heap.Kind = model.ProcessHeap
	case 0x1000:
		heap.Kind = model.PrivateHeap
	}
	return a.addHeap(l, g.Heap, g.Reserved, g.Committed, heap)
}

// segmentHeapRow has the address, the signature, flags, an index, and KB reserved and committed.
//
//	1ee1d8e0000  ddeeddee         0        1     3076       1388
type segmentHeapRow struct {
	Heap      column `parser:"@@"`
	Signature column `parser:"@@ Num"`
	Index     short  `parser:"@@"`
	Reserved  num    `parser:"@@"`
	Committed num    `parser:"@@"`
}

func (g *segmentHeapRow) apply(a *assembler, l *line) bool {
	const signature = 0xddeeddee
	return g.Signature.hex(l) == signature && a.addHeap(l, g.Heap, g.Reserved, g.Committed, model.NativeHeap{Kind: model.SegmentHeap})
}

// heapStatsHeading names the heap, or says what the rows are ranked by.
//
//	heap @ 00420000
//	group-by: TOTSIZE max-display: 20
type heapStatsHeading struct {
	Heap    num  `parser:"'heap' '@' @@"`
	GroupBy word `parser:"| 'group-by' ':' @@ 'max-display' ':' Num"`
}

func (g *heapStatsHeading) apply(a *assembler, l *line) bool {
	if g.Heap.ok() || !a.in(heapStatsBlock) || len(newest(a.target.Memory.HeapStats).Sizes) > 0 {
		a.startHeapStats(l, g.Heap.address(l))
	}
	a.memory.heap.byCount = g.GroupBy.text(l) == "BLOCKCOUNT"
	return true
}

func (a *assembler) startHeapStats(l *line, heap model.Address) {
	if heap == 0 {
		heap, _ = a.argumentOf("!heap")
	}
	a.sawMode(model.UserMode)
	a.memory.heap.byCount = false
	begin(a, heapStatsBlock, &a.target.Memory.HeapStats, model.HeapStats{Line: l.number, Heap: heap})
}

// blockSizeRow has a size, a count and a total in hexadecimal, then a percentage.
//
//	27994 71 - 117aa54  (37.88)
type blockSizeRow struct {
	Size       num `parser:"@@"`
	Blocks     num `parser:"@@ '-'"`
	Total      num `parser:"@@"`
	Percent    num `parser:"'(' @@"`
	Hundredths num `parser:"('.' | ',') @@ ')'"`
}

func (g *blockSizeRow) apply(a *assembler, l *line) bool {
	row := model.BlockSize{Line: l.number, Size: g.Size.hex(l), Blocks: g.Blocks.hex(l)}
	overflow, total := bits.Mul64(row.Size, row.Blocks)
	// Some debuggers print only the low 32 bits of the total.
	if row.Total = total; overflow != 0 || total > maxSize || uint32(total) != uint32(g.Total.hex(l)) {
		return false
	}
	if !a.in(heapStatsBlock) {
		a.startHeapStats(l, 0)
	}
	if !a.memory.heap.byCount {
		row.Percent = model.Some(float64(g.Percent.count(l)) + float64(g.Hundredths.count(l))/100)
	}
	stats := newest(a.target.Memory.HeapStats)
	stats.Sizes = append(stats.Sizes, row)
	return true
}

// busyBlockRow is a block in !heap -flt, which can list millions.
//
//	0f8d6b28 4f34 0000  [00]   0f8d6b30    27994 - (busy)
type busyBlockRow struct {
	Address num `parser:"'*'? Num Num Num '[' Num ']' @@"`
	Size    num `parser:"@@ '-' '(' 'busy' Word? ')'"`
}

func (g *busyBlockRow) apply(a *assembler, l *line) bool {
	const maxSizes = 1000
	s, size := &a.memory.heap, g.Size.hex(l)
	a.enter(heapEntriesBlock)
	if s.block = s.sampled[size]; s.block == nil && len(s.sampled) < maxSizes {
		if s.sampled == nil {
			s.sampled = map[uint64]*model.BusyBlock{}
		}
		s.block = &model.BusyBlock{Line: l.number, Address: g.Address.address(l), Size: size}
		s.sampled[size], a.target.Memory.BusyBlocks = s.block, append(a.target.Memory.BusyBlocks, s.block)
	}
	return true
}

// virtualTableLine follows a block that starts with a pointer to a symbol.
//
//	render!Glyph::`vftable'
type virtualTableLine struct {
	Symbol symbol `parser:"'?'? @@"`
	Rest   tail   `parser:"@@?"`
}

func (g *virtualTableLine) apply(a *assembler, l *line) bool {
	if !a.in(heapEntriesBlock) || a.stack.open {
		return false
	}
	kept := a.memory.heap.block
	if class, _, found := bytes.Cut(g.Symbol.onward(l), []byte("vftable")); found && kept != nil && kept.Class == "" {
		kept.Class, kept.ClassLine = strings.TrimRight(a.intern(class), ":`'"), l.number
	}
	return true
}
