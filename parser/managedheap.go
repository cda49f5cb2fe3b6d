package parser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

var (
	managedHeapBlock = &block{name: "!dumpheap", loose: true}
	otherTypesBlock  = &block{name: "statistics of some objects", loose: true}
	managedOOMBlock  = &block{name: "!analyzeoom", loose: true}
)

func managedHeapGrammars() []*grammar {
	return []*grammar{
		form[typeStatsHeading](), form[typeStatsRow](), form[typeStatsTotal](), form[objectListHeading](),
		form[gcHeapSizeLine](), form[managedOOMLine](),
	}
}

// grouped is a decimal number, which newer versions of SOS group as the locale does.
type grouped struct {
	Parts []num `parser:"@@ ((',' | '.' | \"'\") @@)*"`
}

// digits returns the number's digits, or "" if it is not a decimal number.
func (g grouped) digits(l *line) string {
	var digits []byte
	for _, part := range g.Parts {
		digits = append(digits, part.bytes(l)...)
	}
	if slices.ContainsFunc(digits, isNotDigit) {
		return ""
	}
	return string(digits)
}

// otherStatistics reports whether a table of types here is of something other than
// the heap, such as the finalizer queue.
func (a *assembler) otherStatistics() bool {
	return a.in(finalizeBlock) || a.in(otherTypesBlock) || a.ran("!finalizequeue", "!fq", "!gchandles", "!gchandleleaks", "!dumpasync", "!objsize", "!dumpruntimetypes") && !a.ran("!dumpheap")
}

func (a *assembler) startManagedHeap(l *line) {
	heap := begin(a, managedHeapBlock, &a.target.Memory.Managed, model.ManagedHeap{})
	a.sawMode(model.UserMode)
	c, _ := a.command("!dumpheap")
	filtered := slices.ContainsFunc(c.Args, func(arg string) bool {
		option := strings.ToLower(strings.TrimLeft(arg, "-/"))
		heap.Dead = heap.Dead || option == "dead"
		return option != "stat" && option != "live" && option != "dead" && option != "bycount"
	})
	a.startListing(&heap.Listing, l, filtered)
}

// typeStatsHeading names the columns, or says that the table is not of the heap.
//
//	MT    Count    TotalSize Class Name
//	Statistics for all finalizable objects (including all objects ready for finalization):
type typeStatsHeading struct {
	Other tail `parser:"'MT' 'Count' 'TotalSize' 'Change'? 'Class' 'Name' | 'Statistics' 'for' 'all' 'finalizable' @@"`
}

func (g *typeStatsHeading) apply(a *assembler, l *line) bool {
	if g.Other.ok() || a.otherStatistics() {
		a.enter(otherTypesBlock)
	} else {
		a.startManagedHeap(l)
	}
	return true
}

// typeStatsRow is the instances of one type. People paste the end of this table,
// where the largest are, so a row needs no heading.
//
//	00007ffb0f634158      158    251802384 System.Int32[]
//	7ffb0f634158    1,158    251,802,384 System.Collections.Generic.List<Shop.Order>
type typeStatsRow struct {
	MethodTable num       `parser:"@@"`
	Numbers     []grouped `parser:"@@ @@+"`
	Name        tail      `parser:"(?= Word | Dotted | Text | Symbol | '<') @@"`
}

// smallestObject is the size of an empty object in a 32-bit process.
const smallestObject = 12

// figures reads the count and the size. Where the locale groups digits with blanks,
// they part at the widest gap, or else where they give the smallest possible size.
func (g *typeStatsRow) figures(l *line) (count, size uint64, ok bool) {
	widest := uint32(0)
	for cut := 1; cut < len(g.Numbers); cut++ {
		n, countOK := readGroups(l, g.Numbers[:cut])
		total, sizeOK := readGroups(l, g.Numbers[cut:])
		first := g.Numbers[cut].Parts[0].position - 1
		if gap := l.spans[first].start - l.spans[first-1].end; countOK && sizeOK && total >= n*smallestObject && gap >= widest {
			count, size, ok, widest = n, total, true, gap
		}
	}
	if !ok && len(g.Numbers) == 3 {
		// The psscor extensions add a column for the change since the last run.
		return (&typeStatsRow{Numbers: g.Numbers[:2]}).figures(l)
	}
	return count, size, ok
}

func readGroups(l *line, groups []grouped) (uint64, bool) {
	const maxDigits = 15
	var digits string
	for i, group := range groups {
		part := group.digits(l)
		if part == "" || i == 0 && part[0] == '0' || i > 0 && (len(part) != 3 || len(digits) > 3*i) {
			return 0, false
		}
		digits += part
	}
	return readNumber([]byte(digits), 10), len(digits) <= maxDigits
}

func (g *typeStatsRow) apply(a *assembler, l *line) bool {
	name := g.Name.bytes(l)
	free := string(name) == "Free"
	if a.in(otherTypesBlock) {
		return true
	}
	if !a.in(managedHeapBlock) && (a.in(foreignBlock) || a.otherStatistics() || len(g.MethodTable.bytes(l)) < wideDigits || !free && !isTypeName(name)) {
		return false
	}
	count, size, ok := g.figures(l)
	if !ok {
		return false
	}
	if !a.in(managedHeapBlock) {
		a.startManagedHeap(l)
	}
	a.sawAddress(g.MethodTable.narrow(l))
	heap := newest(a.target.Memory.Managed)
	if free {
		heap.Free = figure(l, size)
		return true
	}
	heap.Types = append(heap.Types, model.ManagedType{Line: l.number, MethodTable: g.MethodTable.address(l), Name: string(name), Count: count, Bytes: size})
	heap.Objects, heap.Bytes = min(heap.Objects+count, maxSize), min(heap.Bytes+size, maxSize)
	return true
}

// isTypeName reports whether text starts with a dotted name, and is no call site or method.
func isTypeName(text []byte) bool {
	first := text[:skipToBlank(text, 0)]
	return bytes.IndexByte(first, '.') > 0 && !bytes.ContainsAny(first, `!(\`) && (len(first) == len(text) || bytes.ContainsAny(first, "[<"))
}

// typeStatsTotal ends the table.
//
//	Total 42751500 objects
//	Total 1,204,118 objects, 512,338,120 bytes
type typeStatsTotal struct {
	Count []grouped `parser:"'Total' @@+ 'objects'"`
	Rest  tail      `parser:"@@?"`
}

func (*typeStatsTotal) apply(a *assembler, l *line) bool {
	if a.in(managedHeapBlock) {
		newest(a.target.Memory.Managed).TotalLine = l.number
	} else if !a.in(otherTypesBlock) {
		return false
	}
	a.leave()
	return true
}

// objectListHeading starts rows of addresses that could pass for types, frames or raw memory.
//
//	Address               MT     Size
//	Number of GC Heaps: 8
type objectListHeading struct {
	Objects bool `parser:"@'Address' 'MT' 'Size' | 'Number' 'of' 'GC' 'Heaps' ':' Num | 'Fragmented' 'blocks' 'larger' 'than' Num ('.' | ',') Num 'MB' ':'"`
}

func (*objectListHeading) apply(a *assembler, _ *line) bool {
	a.enter(foreignBlock)
	a.sawMode(model.UserMode)
	return true
}

// gcHeapSizeLine ends !eeheap -gc.
//
//	GC Heap Size:            Size: 0x7c3a2b8 (130261688) bytes.
//	GC Allocated Heap Size:    Size: 0x7c3a2b8 (130261688) bytes.
//	GC Heap Size  0x7c3a2b8(130261688)
type gcHeapSizeLine struct {
	Size prefixed `parser:"'GC' 'Allocated'? 'Heap' 'Size' ':'? ('Size' ':')? @@"`
	Rest tail     `parser:"@@?"`
}

func (g *gcHeapSizeLine) apply(a *assembler, l *line) bool {
	a.leave()
	a.sawMode(model.UserMode)
	a.target.Memory.GCHeapSizes = append(a.target.Memory.GCHeapSizes, figure(l, min(g.Size.hex(l), maxSize)))
	return true
}

// managedOOMLine is from !analyzeoom, which long misspelt "occurred".
//
//	Managed OOM occured after GC #212 (Requested to allocate 268435468 bytes)
//	Reason: Didn't have enough memory to allocate an LOH segment
type managedOOMLine struct {
	Requested *grouped `parser:"'Managed' 'OOM' ('occured' | 'occurred') 'after' 'GC' '#' Num '(' 'Requested' 'to' 'allocate' @@ 'bytes' ')'"`
	Reason    tail     `parser:"| 'Reason' ':' @@"`
}

func (g *managedOOMLine) apply(a *assembler, l *line) bool {
	switch {
	case g.Requested != nil:
		a.sawMode(model.UserMode)
		requested := readNumber([]byte(g.Requested.digits(l)), 10)
		begin(a, managedOOMBlock, &a.target.Memory.ManagedFailures, model.ManagedFailure{Line: l.number, Requested: requested})
	case a.in(managedOOMBlock):
		failure := newest(a.target.Memory.ManagedFailures)
		failure.Reason, failure.ReasonLine = g.Reason.text(l), l.number
		a.leave()
	default:
		return false
	}
	return true
}
