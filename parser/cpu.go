package parser

import (
	"math/bits"

	"github.com/dumpscan/dumpscan/model"
)

// timeKind is one of the tables of !runaway.
type timeKind uint8

const (
	userTime timeKind = 1 << iota
	kernelTime
	elapsedTime
)

// cpuState follows !runaway and !running.
type cpuState struct {
	sample *model.CPUSample
	// kind is the table being read, and seen all those that the sample has had.
	kind, seen timeKind
	// rows gives each thread's place in the sample.
	rows map[model.ID]int
	// idleMask has a bit for each idle processor of the first group.
	idleMask uint64
}

var (
	runawayBlock = &block{name: "!runaway"}
	runningBlock = &block{name: "!running", loose: true, holdsStacks: true}
)

func cpuGrammars() []*grammar {
	return []*grammar{form[runawayHeading](), form[runawayRow](), form[processorMask](), form[runningHeading](), form[runningRow]()}
}

// runawayHeading starts one of the tables, or names its columns.
//
//	User Mode Time    Kernel Mode Time    Elapsed Time    Thread Time
type runawayHeading struct {
	Kind string `parser:"( @('User' | 'Kernel') 'Mode' | @'Elapsed' | 'Thread' ) 'Time'"`
}

func (g *runawayHeading) apply(a *assembler, l *line) bool {
	switch g.Kind {
	case "User":
		a.startTimes(l, userTime)
	case "Kernel":
		a.startTimes(l, kernelTime)
	case "Elapsed":
		a.startTimes(l, elapsedTime)
	}
	return a.in(runawayBlock)
}

// startTimes starts a table. Tables of different kinds at one stop make one
// sample, even if separate commands printed them.
func (a *assembler) startTimes(l *line, kind timeKind) {
	s := &a.cpu
	a.enter(runawayBlock)
	a.sawMode(model.UserMode)
	if s.sample == nil || s.sample.Stop != a.stop || s.seen&kind != 0 {
		s.sample, s.seen, s.rows = &model.CPUSample{Stop: a.stop}, 0, map[model.ID]int{}
		a.target.CPU.Samples = append(a.target.CPU.Samples, s.sample)
		a.startListing(&s.sample.Listing, l, false)
	}
	s.kind, s.seen, a.listing = kind, s.seen|kind, &s.sample.Listing
}

// runawayRow is one thread's time. Old debuggers print neither its number nor days.
//
//	12:6b88      0 days 0:06:19.786
//	4e0        0:12:16.0312
type runawayRow struct {
	Number short `parser:"(@@ ':')?"`
	TID    num   `parser:"@@"`
	Time   clock `parser:"@@"`
	Remark tail  `parser:"@@?"`
}

func (g *runawayRow) apply(a *assembler, l *line) bool {
	if g.Remark.ok() && !g.Time.Days.ok() {
		return false // a line with a time of day
	}
	if !a.in(runawayBlock) {
		// With its heading cut off, a table is the default one unless flags asked for another.
		if c, _ := a.command("!runaway"); !g.Number.ok() || !g.Time.Days.ok() || len(c.Args) > 0 {
			return false
		}
		a.startTimes(l, userTime)
	}
	s, ref := &a.cpu, model.ThreadRef{TID: g.TID.id(l)}
	if g.Number.ok() {
		ref.Number = model.Some(g.Number.count(l))
		a.stop.AddThread(ref, l.number)
	}
	place, seen := s.rows[ref.TID]
	if !seen {
		place, s.rows[ref.TID] = len(s.sample.Threads), len(s.sample.Threads)
		s.sample.Threads = append(s.sample.Threads, model.ThreadTime{Line: l.number, Thread: ref})
	}
	row, time := &s.sample.Threads[place], model.Some(g.Time.duration(l))
	if s.kind == elapsedTime {
		row.Elapsed, row.ElapsedLine = time, l.number
		return true
	}
	if time.Value > row.Used() {
		row.Line = l.number
	}
	if s.kind == userTime {
		row.User = time
	} else {
		row.Kernel = time
	}
	return true
}

// processorMask starts !running, with one mask for each group of processors.
//
//	System Processors:  (000000000000000f)
//	Idle Processors f
type processorMask struct {
	Idle  bool  `parser:"('System' | @'Idle') 'Processors' ':'?"`
	Masks []num `parser:"('(' @@ ')' | @@)+ ('(' 'affinity' 'mask' ')')?"`
}

func (g *processorMask) apply(a *assembler, l *line) bool {
	if !g.Idle || !a.in(runningBlock) {
		a.startProcessorList(l)
	}
	if g.Idle {
		list := newest(a.target.CPU.Processors)
		list.Idle, list.IdleLine, a.cpu.idleMask = model.Some(0), l.number, g.Masks[0].hex(l)
		for _, mask := range g.Masks {
			list.Idle.Value += bits.OnesCount64(mask.hex(l))
		}
	}
	return true
}

func (a *assembler) startProcessorList(l *line) {
	a.sawMode(model.KernelMode)
	a.cpu.idleMask = 0
	begin(a, runningBlock, &a.target.CPU.Processors, model.ProcessorList{Line: l.number, Stop: a.stop})
}

// runningHeading names the columns.
//
//	Prcbs             Current         (pri) Next            (pri) Idle
type runningHeading struct {
	Rest tail `parser:"('Prcb' | 'Prcbs') 'Current' @@"`
}

func (*runningHeading) apply(a *assembler, l *line) bool {
	if !a.in(runningBlock) {
		a.startProcessorList(l)
	}
	return true
}

// runningRow is a processor and its thread. With -t, that thread's stack follows.
//
//	1    ffffa78040c40180  ffffd50f9e4d5080 ( 8)                       ffffa78040c51200  ................
type runningRow struct {
	Processor short    `parser:"@@"`
	Block     column   `parser:"@@"`
	Current   column   `parser:"@@"`
	Priority  bool     `parser:"@('(' Num ')')?"`
	Others    []column `parser:"(@@ ('(' Num ')')?)*"`
	Locks     tail     `parser:"((?= '..' | '.' | Word) @@)?"`
}

func (g *runningRow) apply(a *assembler, l *line) bool {
	if !a.in(runningBlock) {
		return false
	}
	row := model.RunningThread{Line: l.number, Processor: g.Processor.count(l), Thread: g.Current.address(l)}
	// The layout with priorities ends with the idle thread.
	row.Idle = a.cpu.idleMask>>row.Processor&1 != 0 || g.Priority && len(g.Others) > 0 && g.Others[len(g.Others)-1].address(l) == row.Thread
	list := newest(a.target.CPU.Processors)
	list.Running = append(list.Running, row)
	a.sawAddress(g.Current.narrow(l))
	t := a.stop.AddThread(model.ThreadRef{Address: row.Thread}, l.number)
	t.State, t.Processor = model.Running, model.Some(int16(row.Processor))
	a.runsOn(t, row.Processor)
	a.expectStack(model.NativeTrace, t)
	return true
}
