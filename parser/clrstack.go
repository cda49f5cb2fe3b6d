package parser

import (
	"bytes"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// managedState follows SOS's views of threads.
type managedState struct {
	// groups holds the threads of the !pstacks tree being read, in order.
	groups []*threadGroup
}

var (
	managedStackBlock   = &block{name: "!clrstack"}
	managedThreadsBlock = &block{name: "!threads"}
)

func managedStackGrammars() []*grammar {
	return []*grammar{
		form[osThreadLine](), form[managedStackHeader](), form[stackObjectsHeader](), form[managedFrameRow](), form[dumpStackRow](), form[managedStackDetail](),
		form[managedThreadRow](), form[managedThreadsDetail](), form[dotnetDumpThreadRow](), form[parallelThreads](), form[parallelFrame](),
	}
}

// osThreadLine starts the output of an SOS command for one thread.
//
//	OS Thread Id: 0x6e78 (0)
type osThreadLine struct {
	TID    num `parser:"'OS' 'Thread' 'Id' ':' @@"`
	Number num `parser:"('(' @@ ')')?"`
}

func (g *osThreadLine) apply(a *assembler, l *line) bool {
	ref := model.ThreadRef{TID: g.TID.id(l)}
	if g.Number.ok() {
		ref.Number = model.Some(g.Number.count(l))
	}
	a.enter(managedStackBlock)
	a.sawMode(model.UserMode)
	t := a.stop.AddThread(ref, l.number)
	a.records.thread(t, l.number)
	a.expectStack(model.ManagedTrace, t)
	return true
}

// managedStackHeader names the columns of !clrstack, !clrstack2 or !pe.
//
//	Child SP               IP Call Site
//	SP               IP               Function
type managedStackHeader struct {
	Rest tail `parser:"('Child' 'SP' 'IP' | 'ESP' 'EIP' | 'SP' 'IP' 'Function') @@?"`
}

func (*managedStackHeader) apply(a *assembler, l *line) bool {
	a.startManagedStack(l)
	return true
}

func (a *assembler) startManagedStack(l *line) {
	a.endStack()
	if b := &a.stack; !b.expected || b.kind != model.ManagedTrace && b.kind != model.RecordedTrace {
		kind := model.ManagedTrace
		if a.ran("!pe", "!printexception") {
			kind = model.RecordedTrace
		}
		a.enter(managedStackBlock)
		a.sawMode(model.UserMode)
		a.expectStack(kind)
	}
	a.startStack(l, headed)
}

// stackObjectsHeader starts !dso, whose rows look like frames.
//
//	RSP/REG          Object           Name
type stackObjectsHeader struct {
	Rest tail `parser:"('RSP' | 'ESP' | 'SP') '/' 'REG' @@"`
}

func (*stackObjectsHeader) apply(a *assembler, _ *line) bool {
	a.enter(foreignBlock)
	return true
}

// managedFrameRow is a frame of !clrstack, or of MEX's !clrstack2.
//
//	0000005c3c1be290 00007ffabd77877c Shop.Pricing.Table.Lookup(System.String) [c:\src\table.cs @ 40]
//	0000005c3c1be250 00007ffb1eecd5e4 [HelperMethodFrame_1OBJ: 0000005c3c1be250] System.Threading.Monitor.Enter(System.Object)
//	0516f6d8 00000000 HelperMethodFrame_1OBJ [System.Threading.Monitor.ReliableEnter(System.Object, Boolean ByRef)]
type managedFrameRow struct {
	SP     column `parser:"@@"`
	IP     column `parser:"@@?"`
	Helper word   `parser:"('[' @@ (':' Num)? ']')?"`
	Name   tail   `parser:"((?! Num) @@)?"`
}

func (g *managedFrameRow) apply(a *assembler, l *line) bool {
	b, name := &a.stack, g.Name.bytes(l)
	isManaged := func(kind model.TraceKind) bool { return kind == model.ManagedTrace || kind == model.RecordedTrace }
	inside := b.open && isManaged(b.trace.Kind) || !b.open && b.expected && b.kind == model.ManagedTrace
	switch {
	case !g.IP.ok() && !g.Helper.ok(), a.ran("!dumpstack", "!eestack"):
		return false
	case !inside && (a.in(foreignBlock) || a.ran(rowCommands...) || !g.Helper.ok() && !isMethod(name)):
		return false
	case !g.Helper.ok() && len(name) > 0 && name[0] == '[' && !bytes.Contains(name, []byte("]")):
		return false // cut off inside the brackets
	case !g.Helper.ok() && (len(name) == 0 || isZero(g.SP.bytes(l))):
		return isZero(g.SP.bytes(l)) // SOS prints a row of zeros for a thread that it cannot walk
	case !b.open || !inside && b.trace.Kind != model.AnalyzeTrace:
		a.startManagedStack(l)
	}
	helper := g.Helper.text(l)
	if first, rest, _ := bytes.Cut(name, []byte(" ")); helper == "" && bytes.Contains(first, []byte("Frame")) && !bytes.ContainsAny(first, ".(") {
		helper, name = string(first), bytes.TrimSuffix(bytes.TrimPrefix(bytes.TrimSpace(rest), []byte("[")), []byte("]"))
	}
	var site model.Site
	if len(name) > 0 {
		site = *a.site(name)
	}
	site.Helper = helper
	b.columns, b.trace.Narrow = 2, g.SP.narrow(l)
	if helper == "" {
		a.addFrame(frame{site: a.site(name), line: l.number})
	} else {
		a.addFrame(frame{site: a.sites.intern(site), line: l.number})
	}
	return true
}

// isMethod reports whether text starts with a dotted name and its arguments.
func isMethod(text []byte) bool {
	name, _, found := bytes.Cut(text, []byte("("))
	return found && bytes.IndexByte(name, '.') >= 0 && !bytes.HasSuffix(name, []byte(" "))
}

// dumpStackRow is a row of !dumpstack or !eestack. Those guess at native frames
// from raw memory, so only the managed methods are kept.
//
//	0012f3b8 00dd0112 (MethodDesc 00a03030 +0x2a Shop.Program.Main()), calling mscorwks!JIT_MonEnter
type dumpStackRow struct {
	Method tail `parser:"Num Num ( Num? '(' 'MethodDesc' Num '+' Num @@"`
	Native tail `parser:"| @@ )"`
}

func (g *dumpStackRow) apply(a *assembler, l *line) bool {
	if !a.ran("!dumpstack", "!eestack") && !g.Method.ok() {
		return false
	}
	if g.Method.ok() {
		if !a.stack.open {
			a.startManagedStack(l)
		}
		a.addFrame(frame{site: a.site(g.Method.bytes(l)), line: l.number})
	}
	return true
}

// managedStackDetail is what !clrstack prints besides frames: why it has none, or
// with -a their arguments and locals.
type managedStackDetail struct {
	Label bool `parser:"@( 'GetFrameContext' | 'Unable' 'to' 'walk' | 'managed' 'thread' | 'the' 'process' | 'Failed' 'to' 'start' | 'PARAMETERS' | 'LOCALS' | 'Current' 'frame' | '<' ('no' 'data' | 'CLR' 'reg') '>' | (Word | Num) ('(' (Num | '<' 'CLR' 'reg' '>') ')')? '=' )"`
	Rest  tail `parser:"@@?"`
}

func (*managedStackDetail) apply(a *assembler, _ *line) bool { return a.in(managedStackBlock) }

// managedThreadRow is a row of !threads. CLR 2 prints the managed id in hexadecimal,
// and "Enabled" for "Preemptive".
//
//	5    2 5b08 000001B1A98C57D0    2b220 Preemptive  0000000000000000:0000000000000000 000001b18f83a810 0     MTA (Finalizer)
//	XXXX 4    0 00821ad0   1039820 Preemptive  00000000:00000000 007aa018 0     Ukn (Threadpool Worker)
type managedThreadRow struct {
	Number    short  `parser:"('XXXX' | @@)"`
	ID        num    `parser:"@@"`
	TID       num    `parser:"@@"`
	Object    column `parser:"@@ Num"`
	Old       bool   `parser:"('Preemptive' | 'Cooperative' | @('Enabled' | 'Disabled')) Num ':' Num Num '-'? Num"`
	Apartment word   `parser:"@@"`
	Notes     tail   `parser:"@@?"`
}

func (g *managedThreadRow) apply(a *assembler, l *line) bool {
	if !a.in(managedThreadsBlock) {
		a.enter(managedThreadsBlock)
	}
	a.sawMode(model.UserMode)
	a.sawAddress(g.Object.narrow(l))
	ref := model.ThreadRef{ManagedID: g.ID.count(l)}
	if g.Old {
		ref.ManagedID = int(int32(g.ID.hex(l)))
	}
	if g.Number.ok() {
		ref.Number, ref.TID = model.Some(g.Number.count(l)), g.TID.id(l)
	}
	notes := g.Notes.text(l)
	m := &model.ManagedThread{
		Line: l.number, Object: g.Object.address(l), Dead: !g.Number.ok(), Apartment: a.intern(g.Apartment.bytes(l)),
		Finalizer: strings.Contains(notes, "(Finalizer)"), PoolWorker: strings.Contains(notes, "(Threadpool "),
		GC: strings.Contains(notes, "(GC)"), Nested: strings.Contains(notes, "(nested exceptions)"),
	}
	fields := strings.Fields(notes)
	for i, field := range fields[:max(0, len(fields)-1)] {
		if address, ok := parseAddress(strings.Trim(fields[i+1], "()")); ok && strings.Contains(field, ".") {
			m.Exception, m.ExceptionAddress = field, address
		}
	}
	t := a.stop.AddThread(ref, l.number)
	t.Managed = m
	a.records.thread(t, l.number)
	return true
}

// managedThreadsDetail heads !threads.
//
//	ThreadCount:      21
type managedThreadsDetail struct {
	Count  num  `parser:"'ThreadCount' ':' @@"`
	Absent num  `parser:"| ('UnstartedThread' | 'DeadThread') ':' @@"`
	Rest   tail `parser:"| ('BackgroundThread' | 'PendingThread' | 'Hosted' 'Runtime' | 'Lock' EOF | 'PreEmptive' | 'DBG'? 'ID' 'OSID') @@?"`
}

func (g *managedThreadsDetail) apply(a *assembler, l *line) bool {
	if live := &a.target.Memory.ManagedThreads; g.Count.ok() {
		a.enter(managedThreadsBlock)
		*live = figure(l, uint64(g.Count.count(l)))
	} else if a.in(managedThreadsBlock) {
		live.Value -= min(live.Value, g.Absent.decimal(l))
	}
	return a.in(managedThreadsBlock)
}

// dotnetDumpThreadRow is a row of dotnet-dump's "threads", which lists OS threads.
//
//	*0 0x1DBFF (121855)
type dotnetDumpThreadRow struct {
	Current bool     `parser:"@'*'?"`
	Number  short    `parser:"@@"`
	TID     prefixed `parser:"@@ '(' Num ')'"`
}

func (g *dotnetDumpThreadRow) apply(a *assembler, l *line) bool {
	if !a.target.DotnetDump {
		return false
	}
	t := a.stop.AddThread(model.ThreadRef{Number: model.Some(g.Number.count(l)), TID: g.TID.id(l)}, l.number)
	t.Current = g.Current
	a.records.thread(t, l.number)
	a.listThread(g.Number.count(l), l)
	return true
}
