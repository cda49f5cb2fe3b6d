package parser

import (
	"math"
	"slices"

	"github.com/dumpscan/dumpscan/model"
)

// handleCountState follows the listings of many handles.
type handleCountState struct {
	// counted is set when the total is printed, and need not be added up.
	counted bool
	// object is what the last row of the kernel's !handle refers to, until its type is read.
	object model.Address
	// opened gives each stack's place in the !htrace -diff being read.
	opened map[*model.Stack]int
}

var (
	handleTotalsBlock = &block{name: "!handle totals", loose: true}
	handleTableBlock  = &block{name: "!handle table", loose: true}
	handleDiffBlock   = &block{name: "!htrace -diff", loose: true}
)

// maxObjectTypes is more than Windows has, so that counting by type stays linear.
const maxObjectTypes = 256

func handleCountGrammars() []*grammar {
	return []*grammar{
		form[handleTotalLine](), form[handleTypesHeading](), form[handleTypeRow](), form[objectHandlesLine](),
		form[handleTableRow](), form[handleTableType](), form[handleDiffHeading](), form[handleDiffEntry](),
	}
}

// handleTotalLine ends the list of a user process's handles.
//
//	212628 Handles
//	118 handles of type Event
type handleTotalLine struct {
	Total num  `parser:"@@"`
	Type  tail `parser:"( 'Handles' | 'handles' 'of' 'type' @@ )"`
}

func (g *handleTotalLine) apply(a *assembler, l *line) bool {
	if !g.Total.isDecimal(l) {
		return false
	}
	totals := a.startHandleTotals(l, true)
	if totals.Total = g.Total.count(l); g.Type.ok() {
		totals.Types = []model.HandleCount{{Line: l.number, Type: g.Type.text(l), Count: totals.Total}}
		a.leave()
	}
	return true
}

func (a *assembler) startHandleTotals(l *line, counted bool) *model.HandleTotals {
	a.sawMode(model.UserMode)
	a.memory.handles.counted = counted
	return begin(a, handleTotalsBlock, &a.target.Memory.Handles, model.HandleTotals{Line: l.number})
}

// handleTypesHeading follows the total.
type handleTypesHeading struct {
	Heading bool `parser:"@'Type' 'Count'"`
}

func (*handleTypesHeading) apply(a *assembler, l *line) bool {
	if !a.in(handleTotalsBlock) || len(newest(a.target.Memory.Handles).Types) > 0 {
		a.startHandleTotals(l, false)
	}
	return true
}

// handleTypeRow counts one type.
//
//	ALPC Port       8
type handleTypeRow struct {
	Type  []piece `parser:"(?= Word) @@ ((?= Word) @@)?"`
	Count num     `parser:"@@"`
}

func (g *handleTypeRow) apply(a *assembler, l *line) bool {
	const remark = 2 // more lines than this between two rows, and the table has ended
	if !a.in(handleTotalsBlock) || a.gap > remark || !g.Count.isDecimal(l) {
		return false
	}
	totals, row := newest(a.target.Memory.Handles), model.HandleCount{Line: l.number, Type: join(l, g.Type), Count: g.Count.count(l)}
	if !a.memory.handles.counted {
		totals.Total = int(min(int64(totals.Total)+int64(row.Count), math.MaxInt32))
	}
	if row.Type == "Handle" || row.Count > totals.Total {
		return false
	}
	totals.Types = append(totals.Types, row)
	return true
}

// objectHandlesLine is in the description of one handle, and counts all those to its object.
//
//	HandleCount  	212431
type objectHandlesLine struct {
	Count num `parser:"'HandleCount' @@"`
}

func (g *objectHandlesLine) apply(a *assembler, l *line) bool {
	if most := &a.target.Memory.MostOpened; a.in(handleBlock) && g.Count.decimal(l) > most.Handles.Value {
		*most = model.OpenedObject{Handles: figure(l, g.Count.decimal(l))}
	}
	return a.in(handleBlock)
}

// handleTableRow is one handle in the kernel's !handle.
//
//	01a4: Object: ffffe0013c1f6080  GrantedAccess: 001fffff (Inherit) Entry: ffffc00172a4d690
type handleTableRow struct {
	Object num  `parser:"Num ':' 'Object' ':' @@ 'GrantedAccess' ':'"`
	Rest   tail `parser:"@@"`
}

func (g *handleTableRow) apply(a *assembler, l *line) bool {
	tables := &a.target.Memory.HandleTables
	if !a.in(handleTableBlock) {
		a.sawMode(model.KernelMode)
		table := model.HandleTable{Line: l.number}
		if a.in(processBlock) {
			table.Process = a.processes.current
		}
		begin(a, handleTableBlock, tables, table)
	}
	a.memory.handles.object = g.Object.address(l)
	return true
}

// handleTableType follows the handle's row, with flag 2.
//
//	Object: ffffe0013c1f6080  Type: (ffffe00139a5bf20) Process
type handleTableType struct {
	Type tail `parser:"'Object' ':' Num 'Type' ':' '(' Num ')' @@"`
}

func (g *handleTableType) apply(a *assembler, l *line) bool {
	s := &a.memory.handles
	if !a.in(handleTableBlock) || s.object == 0 {
		return false
	}
	table, name := newest(a.target.Memory.HandleTables), a.intern(g.Type.bytes(l))
	if i := slices.IndexFunc(table.Types, func(c model.HandleCount) bool { return c.Type == name }); i >= 0 {
		table.Types[i].Count++
	} else if len(table.Types) < maxObjectTypes {
		table.Types = append(table.Types, model.HandleCount{Line: l.number, Type: name, Count: 1})
	}
	if name == "Process" {
		table.Processes = append(table.Processes, s.object)
	}
	s.object = 0
	return true
}

// handleDiffHeading starts !htrace -diff.
//
//	Outstanding handles opened since the previous snapshot:
type handleDiffHeading struct {
	Rest tail `parser:"'Outstanding' 'handles' 'opened' @@"`
}

func (*handleDiffHeading) apply(a *assembler, l *line) bool {
	a.memory.handles.opened = map[*model.Stack]int{}
	begin(a, handleDiffBlock, &a.target.Memory.HandleTraces, model.HandleTrace{Line: l.number})
	return true
}

// handleDiffEntry comes before the stack that opened a handle.
//
//	Handle = 0x00000000000007d8 - OPEN
type handleDiffEntry struct {
	Open bool `parser:"'Handle' '=' Num '-' @'OPEN' ':'?"`
}

func (*handleDiffEntry) apply(a *assembler, _ *line) bool {
	if !a.in(handleDiffBlock) {
		return false
	}
	diff, opened := newest(a.target.Memory.HandleTraces), a.memory.handles.opened
	diff.Open++
	a.expectStack(model.RecordedTrace)
	a.stack.then = func(trace *model.Trace) {
		place, seen := opened[trace.Stack]
		if !seen {
			place, opened[trace.Stack] = len(diff.Stacks), len(diff.Stacks)
			diff.Stacks = append(diff.Stacks, model.OpeningStack{Trace: trace})
		}
		diff.Stacks[place].Count++
	}
	return true
}
