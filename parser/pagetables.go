package parser

import (
	"slices"

	"github.com/dumpscan/dumpscan/model"
)

// pageTableState follows !dd, !dq and !ptov.
type pageTableState struct {
	// next is the physical address of the row that continues the page.
	next model.Address
	// userLimit is the first address that is not a user one, in the walk being read.
	userLimit model.Address
}

var (
	physicalBlock = &block{name: "!dd", loose: true}
	pageWalkBlock = &block{name: "!ptov", loose: true}
)

func pageTableGrammars() []*grammar {
	return []*grammar{form[physicalRow](), form[pageWalkHeading](), form[pageWalkRow]()}
}

// physicalRow is sixteen bytes of physical memory.
//
//	#9d35a000 9dd62867 03c00000 00000000 00000000
//	#  1aa000 00000000`00000000 00000000`00000000
type physicalRow struct {
	Address num      `parser:"'#' @@"`
	Values  []column `parser:"@@+"`
}

func (g *physicalRow) apply(a *assembler, l *line) bool {
	const rowSize, userHalf = 0x10, 0x800
	s, address := &a.memory.pages, g.Address.address(l)
	if len(g.Address.bytes(l)) < len("1000") {
		return false // a frame's number
	}
	if !a.in(physicalBlock) || address != s.next {
		a.sawMode(model.KernelMode)
		begin(a, physicalBlock, &a.target.Memory.PageTables, model.PageTable{Line: l.number, Base: address, FirstRow: l.number})
	}
	table := newest(a.target.Memory.PageTables)
	table.Rows, s.next = table.Rows+1, address+rowSize
	if address-table.Base < userHalf && slices.ContainsFunc(g.Values, func(value column) bool { return !isZero(value.bytes(l)) }) {
		table.Used = true
	}
	return true
}

// pageWalkHeading starts !ptov.
//
//	Amd64PtoV: pagedir 27a2f000
//	X86PtoV: pagedir 185000, PAE enabled.
type pageWalkHeading struct {
	X86  bool `parser:"('Amd64PtoV' | 'Arm64PtoV' | @'X86PtoV') ':' 'pagedir'"`
	Base num  `parser:"@@"`
	Rest tail `parser:"@@?"`
}

func (g *pageWalkHeading) apply(a *assembler, l *line) bool {
	a.sawMode(model.KernelMode)
	if a.memory.pages.userLimit = 1 << 63; g.X86 {
		a.memory.pages.userLimit = 1 << 31
	}
	begin(a, pageWalkBlock, &a.target.Memory.PageTables, model.PageTable{Line: l.number, Base: g.Base.address(l), Walked: true})
	return true
}

// pageWalkRow is a physical address and the virtual one that maps it.
//
//	bb400000 fffffa80`29600000 (large page)
type pageWalkRow struct {
	Virtual num `parser:"Num @@ ('(' 'large' 'page' ')')?"`
}

func (g *pageWalkRow) apply(a *assembler, l *line) bool {
	if !a.in(pageWalkBlock) {
		return false
	}
	table := newest(a.target.Memory.PageTables)
	if table.Rows++; table.FirstRow == 0 {
		table.FirstRow = l.number
	}
	table.Used = table.Used || g.Virtual.address(l) < a.memory.pages.userLimit
	return true
}
