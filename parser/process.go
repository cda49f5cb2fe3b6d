package parser

import (
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// processState follows !process, !sprocess and !session.
type processState struct {
	// current is the process whose header was read last.
	current *model.Process
	list    *model.ProcessList
}

var processBlock = &block{name: "!process"}

func processGrammars() []*grammar {
	return []*grammar{
		form[processHeader](), form[processIDLine](), form[processTables](), form[processImage](), form[freezeLine](),
		form[processElapsed](), form[processCommit](), form[noThreadsLine](), form[processDetail](),
		form[processListHeader](), form[sessionList](),
	}
}

// processHeader starts a process. On x86 its ids are on the same line.
//
//	PROCESS fffffa800fcee630
type processHeader struct {
	Address addr        `parser:"'PROCESS' @@"`
	IDs     *processIDs `parser:"@@?"`
}

func (g *processHeader) apply(a *assembler, l *line) bool {
	a.enter(processBlock)
	a.sawMode(model.KernelMode)
	a.sawAddress(g.Address.narrow(l))
	p := a.target.AddProcess(g.Address.address(l), l.number)
	p.Line, p.DeepFreeze, p.FreezeCount, p.FreezeLine = l.number, false, 0, 0
	a.processes.current = p
	a.records.process(p, l.number)
	if list := a.processes.list; list == nil || a.listing != &list.Listing {
		a.startProcessList(l, false)
	}
	a.processes.list.Processes = append(a.processes.list.Processes, p)
	if g.IDs != nil {
		g.IDs.set(p, l)
	}
	return true
}

// startProcessList judges from the command how much of the machine the list covers.
// Without a command, only a heading can show that it is whole.
func (a *assembler) startProcessList(l *line, headed bool) *model.ProcessList {
	list, whole := &model.ProcessList{}, headed
	if c, ok := a.command("!process"); ok {
		args := c.Args
		if len(args) > 2 && strings.EqualFold(args[0], "/s") {
			list.Session, args = model.Some(int(readNumber([]byte(args[1]), 16))), args[2:]
		}
		whole = len(args) > 0 && len(args) <= 2 && args[0] == "0"
	} else if c, ok := a.command("!sprocess"); ok && len(c.Args) > 2 {
		whole = false // the third argument is an image name
	}
	a.startListing(&list.Listing, l, !whole)
	a.processes.list = list
	a.target.ProcessLists = append(a.target.ProcessLists, list)
	return list
}

// processIDs is the second part of a header. NT4 has no SessionId.
//
//	SessionId: 6  Cid: 1974    Peb: 7fffffd5000  ParentCid: 147c
type processIDs struct {
	Session num `parser:"('SessionId' ':' ('none' | @@))?"`
	PID     num `parser:"'Cid' ':' @@"`
	Peb     num `parser:"('Peb' ':' @@)?"`
	Parent  num `parser:"('ParentCid' ':' @@)?"`
}

func (g *processIDs) set(p *model.Process, l *line) {
	p.PID = g.PID.id(l)
	if g.Session.ok() {
		p.Session = model.Some(g.Session.count(l))
	}
	if g.Peb.ok() {
		p.Peb = model.Some(g.Peb.address(l))
	}
	if g.Parent.ok() {
		p.ParentPID = g.Parent.id(l)
	}
}

// processIDLine is the ids on a line of their own, or their wrapped end.
type processIDLine struct {
	IDs    *processIDs `parser:"@@"`
	Parent num         `parser:"| ('Peb' ':' Num)? 'ParentCid' ':' @@"`
}

func (g *processIDLine) apply(a *assembler, l *line) bool {
	switch {
	case !a.in(processBlock):
		return false
	case g.IDs != nil:
		g.IDs.set(a.processes.current, l)
	default:
		a.processes.current.ParentPID = g.Parent.id(l)
	}
	return true
}

// processTables ends with the handle count, which can be wrapped off or unreadable.
//
//	DirBase: 158baf000  ObjectTable: fffff8801ef13b00  HandleCount: 532.
//	DirBase: 2ef45000  ObjectTable: fffff8a002f215c0  HandleCount: <Data Not Accessible>
type processTables struct {
	DirBase num `parser:"( ('DirBase' ':' @@"`
	Table   num `parser:"'ObjectTable' ':' @@)?"`
	Handles num `parser:"(('HandleCount' | 'TableSize') ':' (@@ '.'? | '<' 'Data' 'Not' 'Accessible' '>'))? )!"`
}

func (g *processTables) apply(a *assembler, l *line) bool {
	if !a.in(processBlock) {
		return false
	}
	p := a.processes.current
	if g.Table.ok() {
		if p.TableLine > p.Line {
			a.leave() // the header of this one was cut out
			return true
		}
		p.DirBase, p.ObjectTable, p.TableLine = g.DirBase.address(l), model.Some(g.Table.address(l)), l.number
	}
	if g.Handles.ok() {
		p.Handles = model.Some(g.Handles.count(l))
	}
	return true
}

// processImage ends a header.
//
//	Image: csrss.exe
type processImage struct {
	Name tail `parser:"'Image' ':' @@"`
}

func (g *processImage) apply(a *assembler, l *line) bool {
	if !a.in(processBlock) {
		return false
	}
	if p := a.processes.current; p.ImageLine < p.Line {
		p.Image, p.ImageLine = a.intern(g.Name.bytes(l)), l.number
	}
	return true
}

// freezeLine stands alone inside a PROCESS header or a THREAD block.
//
//	DeepFreeze    FreezeCount 1
type freezeLine struct {
	Deep  bool `parser:"@'DeepFreeze'"`
	Count num  `parser:"| 'FreezeCount' @@"`
}

func (g *freezeLine) apply(a *assembler, l *line) bool {
	switch {
	case a.in(processBlock):
		p := a.processes.current
		p.DeepFreeze, p.FreezeCount, p.FreezeLine = p.DeepFreeze || g.Deep, max(p.FreezeCount, g.Count.count(l)), l.number
	case a.in(threadBlock) && !g.Deep:
		a.threads.current.FreezeCount = int16(g.Count.count(l))
	default:
		return false
	}
	return true
}

// processElapsed is the age of a process.
//
//	ElapsedTime                       1 Day 01:53:14.490
type processElapsed struct {
	Time clock `parser:"'ElapsedTime' @@"`
}

func (g *processElapsed) apply(a *assembler, l *line) bool {
	if a.in(processBlock) {
		a.processes.current.Elapsed = model.Some(g.Time.duration(l))
	}
	return a.in(processBlock)
}

// processCommit is in pages.
//
//	CommitCharge                      1418
type processCommit struct {
	Pages num `parser:"'CommitCharge' @@"`
}

func (g *processCommit) apply(a *assembler, l *line) bool {
	if a.in(processBlock) {
		a.processes.current.CommitPages = model.Some(g.Pages.decimal(l))
	}
	return a.in(processBlock)
}

// noThreadsLine stands in place of an exited process's threads.
type noThreadsLine struct {
	None bool `parser:"@'No' 'active' 'threads'"`
}

func (*noThreadsLine) apply(a *assembler, _ *line) bool {
	if a.in(processBlock) {
		a.processes.current.NoThreads = true
	}
	return a.in(processBlock)
}

// processDetail is a line of a process that the model has no use for.
type processDetail struct {
	Label bool `parser:"@( 'VadRoot' | 'DeviceMap' | 'Token' | 'ElapsedTime' | 'UserTime' | 'KernelTime' | 'QuotaPoolUsage' | 'Working' 'Set' 'Sizes' | 'PeakWorkingSetSize' | 'VirtualSize' | 'PeakVirtualSize' | 'PageFaultCount' | 'MemoryPriority' | 'BasePriority' | 'DebugPort' | 'Job' | 'Setting' 'context' | Num 'MutantState' | 'Process' 'Lock' | '_MM_SESSION_SPACE' | '_MMSESSION' | ('Handle' | 'Kernel' 'handle') 'table' 'at' | 'Unable' 'to' 'read' )"`
	Rest  tail `parser:"@@?"`
}

func (*processDetail) apply(a *assembler, _ *line) bool { return a.in(processBlock) }

// processListHeader starts the list of every process, or of one session's.
//
//	**** NT ACTIVE PROCESS DUMP ****
//	Dumping Session 6
type processListHeader struct {
	All     bool `parser:"@('**'? 'NT' 'ACTIVE' 'PROCESS' 'DUMP' '**'?)"`
	Session num  `parser:"| 'Dumping' 'Session' @@"`
}

func (g *processListHeader) apply(a *assembler, l *line) bool {
	a.leave()
	a.sawMode(model.KernelMode)
	if list := a.startProcessList(l, true); !g.All {
		list.Session = model.Some(g.Session.count(l))
	}
	return true
}

// sessionList comes from !session.
//
//	Valid Sessions: 0 1 3 5
type sessionList struct {
	IDs  []num `parser:"'Valid' 'Sessions' ':' @@+"`
	More tail  `parser:"@@?"`
}

func (g *sessionList) apply(a *assembler, l *line) bool {
	a.leave()
	a.sawMode(model.KernelMode)
	a.target.Sessions = nil
	for field := range strings.FieldsSeq(string(g.IDs[0].onward(l))) {
		a.target.Sessions = append(a.target.Sessions, int(int32(readNumber([]byte(field), 10))))
	}
	a.target.Sessions = slices.Compact(a.target.Sessions)
	return true
}
