package parser

import (
	"bytes"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// vmState follows !vm.
type vmState struct {
	// inPageFile is set under a page file that backs the commit limit, as swapfile.sys does not.
	inPageFile   bool
	pageFileSize uint64
	// reusable adds up the lists of !memusage whose pages are available.
	reusable uint64
}

// vmBlock is loose because every release of Windows adds rows and tables to it.
var vmBlock = &block{name: "!vm", loose: true}

func vmGrammars() []*grammar {
	return []*grammar{
		form[vmHeading](), form[pageFileLine](), form[vmRow](), form[vmAlarm](), form[vmProcessRow](),
		form[vmSessionHeader](), form[vmSessionRow](), form[freePTEsLine](),
	}
}

// systemMemory returns the !vm being read. A paste can start at any of its lines.
func (a *assembler) systemMemory(l *line) *model.SystemMemory {
	if a.in(vmBlock) {
		return newest(a.target.Memory.System)
	}
	a.sawMode(model.KernelMode)
	a.memory.vm = vmState{}
	return begin(a, vmBlock, &a.target.Memory.System, model.SystemMemory{Line: l.number})
}

// vmHeading starts !vm in older debuggers.
//
//	*** Virtual Memory Usage ***
type vmHeading struct {
	Heading bool `parser:"'**' @'Virtual' 'Memory' 'Usage' '**'"`
}

func (*vmHeading) apply(a *assembler, l *line) bool {
	a.leave()
	a.systemMemory(l)
	return true
}

// pageFileLine is one of the three lines of a page file.
//
//	Page File: \??\C:\pagefile.sys
//	Current:  15728640 Kb  Free Space:  15632316 Kb
//	Minimum:  15728640 Kb  Maximum:     20971520 Kb
type pageFileLine struct {
	Name    tail   `parser:"'Page' 'File' ':' @@"`
	Unnamed bool   `parser:"| @'No' 'Name' 'for' 'Paging' 'File'"`
	Current amount `parser:"| 'Current' ':' @@ 'Kb'? 'Free' 'Space' ':' (Num 'Kb' | Quantity)"`
	Maximum amount `parser:"| 'Minimum' ':' (Num 'Kb' | Quantity) 'Maximum' ':' @@ 'Kb'?"`
}

func (g *pageFileLine) apply(a *assembler, l *line) bool {
	if !a.in(vmBlock) && !bytes.HasSuffix(g.Name.bytes(l), []byte(".sys")) {
		return false
	}
	if a.in(vmBlock) && a.systemMemory(l).Committed.Known() {
		a.leave() // the next !vm, with no prompt between
	}
	vm, s := a.systemMemory(l), &a.memory.vm
	switch {
	case g.Current.ok():
		s.pageFileSize = g.Current.kilobytes(l)
	case !g.Maximum.ok():
		s.inPageFile = !g.Unnamed && !bytes.HasSuffix(l.text, []byte("swapfile.sys"))
	case s.inPageFile:
		vm.PageFileRoom = model.Some(vm.PageFileRoom.Value + max(g.Maximum.kilobytes(l), s.pageFileSize) - s.pageFileSize)
	}
	return true
}

// vmRow is a figure of !vm or !memusage, in pages and then in KB.
//
//	Available Pages:           693849 (    2775396 Kb)
//	PagedPool 0 Usage:          32876 (     131504Kb)
type vmRow struct {
	Label []piece `parser:"(?= Word) ((?! ':') @@)+ ':'"`
	Pages num     `parser:"@@"`
	Size  amount  `parser:"'(' @@ ('Kb' | 'kb' | 'KB')? ')'"`
}

func vmFigure(vm *model.SystemMemory, label string) *model.Figure {
	switch label {
	case "Physical Memory":
		return &vm.Physical
	case "Available Pages":
		return &vm.Available
	case "Committed pages":
		return &vm.Committed
	case "Commit limit":
		return &vm.CommitLimit
	case "NonPagedPool Usage":
		return &vm.NonPaged
	case "NonPagedPoolNx Usage":
		return &vm.NonPagedNx
	case "NonPagedPool Max":
		return &vm.NonPagedMax
	case "PagedPool Usage":
		return &vm.Paged
	case "PagedPool Maximum":
		return &vm.PagedMax
	case "Free System PTEs":
		return &vm.FreePTEs
	}
	return nil
}

func (g *vmRow) apply(a *assembler, l *line) bool {
	label := strings.Join(strings.Fields(join(l, g.Label)), " ")
	known := vmFigure(&model.SystemMemory{}, label) != nil
	if !bytes.HasSuffix(bytes.ToLower(l.text), []byte("kb)")) || !known && label != "Zeroed" && !a.in(vmBlock) {
		return false
	}
	vm, size := a.systemMemory(l), figure(l, g.Size.kilobytes(l))
	if known {
		if vmFigure(vm, label).Known() {
			a.leave() // the next !vm, with no prompt between
			vm = a.systemMemory(l)
		}
		if label == "Free System PTEs" {
			size.Value = g.Pages.decimal(l)
		}
		*vmFigure(vm, label) = size
		return true
	}
	switch s := &a.memory.vm; label {
	case "Shared Commit", "Session Commit", "Driver Commit", "Special Pool", "Kernel Stacks", "Pages For MDLs", "Pages For AWE", "System PageTables":
		vm.Commits = append(vm.Commits, model.NamedFigure{Figure: size, Name: label})
	case "Zeroed":
		s.reusable = size.Value
	case "Free":
		s.reusable += size.Value
	case "Standby":
		if !vm.Available.Known() {
			vm.Available = figure(l, s.reusable+size.Value)
		}
	case "TOTAL":
		if !vm.Physical.Known() {
			vm.Physical = size
		}
	}
	return true
}

// vmAlarm is a starred line of !vm.
//
//	********** 4127 pool allocations have failed **********
//	********** Excessive NonPaged Pool Usage *****
//	*** 5192 Pool Allocation Failures ***
type vmAlarm struct {
	Failures num    `parser:"'**' ( @@"`
	Session  bool   `parser:"( @'Pool' 'Allocation' 'Failures'"`
	Failed   string `parser:"| @('pool' | 'commit' | 'system' 'PTE' | 'kernel' 'stack' 'PTE') ('allocations' | 'requests') 'have' 'failed' )"`
	Low      string `parser:"| 'Excessive' @('NonPaged' | 'Paged') 'Pool' 'Usage' | 'Running' 'out' 'of' @('system' 'PTEs' | 'physical' 'memory') | 'Number' 'of' @'committed' 'pages' 'is' 'near' 'limit' ) '**'?"`
}

// alarmResources has the words of an alarm as participle captures them, without blanks.
var alarmResources = map[string]model.MemoryResource{
	"pool": model.AnyPool, "commit": model.CommitCharge, "systemPTE": model.SystemPTEs, "kernelstackPTE": model.KernelStackPTEs,
	"NonPaged": model.NonPagedPool, "Paged": model.PagedPool, "systemPTEs": model.SystemPTEs, "physicalmemory": model.PhysicalMemory,
	"committed": model.CommitCharge,
}

func (g *vmAlarm) apply(a *assembler, l *line) bool {
	vm, failures := a.systemMemory(l), g.Failures.decimal(l)
	switch last := len(vm.Sessions) - 1; {
	case g.Failures.ok() && failures == 0:
	case !g.Session:
		vm.Alarms = append(vm.Alarms, model.MemoryAlarm{Line: l.number, Resource: alarmResources[g.Failed+g.Low], Failures: failures})
	case last >= 0:
		vm.Sessions[last].Failures = figure(l, failures)
	}
	return true
}

// vmProcessRow is a process's commit, in the new table or the old.
//
//	11f4 sshd.exe                        2716 Kb        1880 Kb        0 Kb
//	0a6c svchost.exe       1234 (      4936 Kb)
type vmProcessRow struct {
	PID    short   `parser:"@@"`
	Image  []piece `parser:"@@ ((?! Num ('Kb' | '(')) @@)*"`
	Commit num     `parser:"(Num '(')? @@ 'Kb'"`
	Table  bool    `parser:"( ')' | @(Num 'Kb' Num 'Kb') )"`
}

func (g *vmProcessRow) apply(a *assembler, l *line) bool {
	vm := a.systemMemory(l)
	image := a.intern([]byte(join(l, g.Image)))
	vm.Processes = append(vm.Processes, model.ProcessCommit{Line: l.number, PID: g.PID.id(l), Image: image, Commit: g.Commit.kilobytes(l)})
	return true
}

// vmSessionHeader starts a session in !vm 4, or gives the limit of each.
//
//	Session ID 6 @ f79e1000:
//	Session Paged Pool Maximum is 32768K
type vmSessionHeader struct {
	ID      num    `parser:"'Session' ( 'ID' @@ '@'"`
	Space   num    `parser:"@@ ':'?"`
	Maximum amount `parser:"| 'Paged' 'Pool' 'Maximum' 'is' @@ 'Kb'? )"`
}

func (g *vmSessionHeader) apply(a *assembler, l *line) bool {
	vm := a.systemMemory(l)
	if g.Maximum.ok() {
		vm.SessionPoolMax = figure(l, g.Maximum.kilobytes(l))
		return true
	}
	a.sawAddress(g.Space.narrow(l))
	vm.Sessions = append(vm.Sessions, model.SessionMemory{Line: l.number, ID: g.ID.count(l)})
	return true
}

// vmSessionRow is in KB, whether or not a blank comes before the unit.
//
//	Paged Pool Usage:       32604K
type vmSessionRow struct {
	Commit bool   `parser:"('Paged' 'Pool' | @'Commit') 'Usage' ':'"`
	Size   amount `parser:"@@ ('Kb' | 'K')?"`
}

func (g *vmSessionRow) apply(a *assembler, l *line) bool {
	if !a.in(vmBlock) {
		return false
	}
	sessions := a.systemMemory(l).Sessions
	if len(sessions) == 0 {
		return false
	}
	// The summary after the last session has the same rows.
	place := &sessions[len(sessions)-1].PagedPool
	if g.Commit {
		place = &sessions[len(sessions)-1].Commit
	}
	if !place.Known() {
		*place = figure(l, g.Size.kilobytes(l))
	}
	return true
}

// freePTEsLine ends !sysptes.
//
//	free blocks: 18   total free: 1302    largest free block: 44
type freePTEsLine struct {
	Free num `parser:"'free' 'blocks' ':' Num 'total' 'free' ':' @@ 'largest' 'free' 'block' ':' Num"`
}

func (g *freePTEsLine) apply(a *assembler, l *line) bool {
	if vm := a.systemMemory(l); !vm.FreePTEs.Known() {
		vm.FreePTEs = figure(l, g.Free.decimal(l))
	}
	return true
}
