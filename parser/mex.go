package parser

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dumpscan/dumpscan/model"
)

// mexState follows the MEX extension's views of threads.
type mexState struct {
	// current is the thread of !mex.t or !clrstack2, once its row has been read.
	current *model.Thread
}

var (
	// mexThreadBlock is !mex.t or !clrstack2. What MEX says of a frame, in the Info
	// column after its call site, is read as a line of its own while the stack is open.
	mexThreadBlock = &block{name: "!mex.t", loose: true}
	mexListBlock   = &block{name: "!mex.lt", loose: true}
	mexGroupBlock  = &block{name: "!mex.us"}
)

func mexGrammars() []*grammar {
	return []*grammar{
		form[mexKernelThread](), form[mexWaitObject](), form[mexKernelRow](), form[mexUserHeader](), form[mexUserThread](), form[mexUserRow](),
		form[mexGroup](), form[mexGroupTotal](),
	}
}

// mexTime is a length of time in MEX's tables.
//
//	0    141ms    3s.218    1m:53.953    2h:04:11.050    1d.02:03:04.500
type mexTime struct {
	First word  `parser:"(?= Num | Quantity) @@"`
	Parts []num `parser:"(':' @@)*"`
	Milli num   `parser:"('.' @@)?"`
}

func (g *mexTime) duration(l *line) time.Duration {
	first := g.First.text(l)
	count := time.Duration(g.First.count(l))
	_, afterDot, _ := strings.Cut(first, ".")
	fraction := time.Duration(min(readNumber([]byte(afterDot), 10), 999))
	switch {
	case strings.HasSuffix(first, "ms"):
		return count * time.Millisecond
	case len(g.Parts) == 0:
		return count*time.Second + fraction*time.Millisecond
	case strings.Contains(first, "d"):
		count = min(count, 36500)*24 + fraction
	}
	for _, part := range g.Parts[:min(len(g.Parts), 2)] {
		count = count*60 + time.Duration(min(part.count(l), 59))
	}
	return min(count, 1<<32)*time.Second + time.Duration(min(g.Milli.count(l), 999))*time.Millisecond
}

// mexKernelThread is the row under !mex.t's heading.
//
//	System (ffffc983ebceb040) ffffc983f2d47040 (E|K|W|R|V) 4.c1c 0 594ms 4118 DelayExecution 1m:53.953 Waiting
type mexKernelThread struct {
	Image      []piece `parser:"((?! '(') @@)+"`
	Process    column  `parser:"'(' @@ ')'"`
	Address    column  `parser:"@@ '(' (~')')+ ')'"`
	PID        num     `parser:"@@"`
	TID        num     `parser:"'.' @@"`
	UserTime   mexTime `parser:"@@"`
	KernelTime mexTime `parser:"@@ Num"`
	Reason     word    `parser:"@@"`
	Waited     mexTime `parser:"@@"`
	State      word    `parser:"@@"`
	Processor  num     `parser:"('on' ('processor' | 'CPU') @@)?"`
	Rest       tail    `parser:"@@?"`
}

func (g *mexKernelThread) apply(a *assembler, l *line) bool {
	t := a.startKernelThread(mexThreadBlock, model.ThreadRef{Address: g.Address.address(l), TID: g.TID.id(l)}, g.PID.id(l), l)
	a.mex.current, t.Objects = t, nil
	a.setOwner(t, g.Process.address(l), []byte(join(l, g.Image)), l)
	t.UserTime, t.KernelTime, t.TimesLine = model.Some(g.UserTime.duration(l)), model.Some(g.KernelTime.duration(l)), l.number
	a.setMexState(t, g.State, g.Reason, &g.Waited, l)
	if g.Processor.ok() {
		t.Processor = model.Some(int16(g.Processor.count(l)))
		a.runsOn(t, int(t.Processor.Value))
	}
	return true
}

func (a *assembler) setMexState(t *model.Thread, state, reason word, waited *mexTime, l *line) {
	t.State, t.WaitReason = model.ThreadState(strings.ToUpper(state.text(l))), ""
	t.Waited, t.WaitLine = model.Some(waited.duration(l)), l.number
	if t.State == "WAITING" {
		t.State, t.WaitReason = model.Waiting, model.WaitReason(a.intern(reason.bytes(l)))
	}
}

// mexWaitObject is a row under "WaitBlockList:". The address after "Fast Mutex
// Owner:" is that of the mutex's field, and no thread.
//
//	ffffc983f2cf36a0 Mutant               0 Owning Thread: ffffc983f2d47040 (System)
type mexWaitObject struct {
	Address column `parser:"@@"`
	Type    word   `parser:"(?! Num) @@ Num"`
	Owner   num    `parser:"('Owning' 'Thread' ':' @@)?"`
	Rest    tail   `parser:"@@?"`
}

func (g *mexWaitObject) apply(a *assembler, l *line) bool {
	t := a.mex.current
	if !a.in(mexThreadBlock) || a.stack.open || t == nil {
		return false
	}
	kind := model.ObjectType(a.intern(g.Type.bytes(l)))
	if kind == "Process" {
		kind = "ProcessObject"
	}
	t.Objects = append(t.Objects, model.WaitObject{Line: l.number, Address: g.Address.address(l), Type: kind, Owner: g.Owner.address(l)})
	return true
}

// mexKernelRow is a thread in !mex.lt and the lists like it, whose columns vary.
//
//	System 4 ffff9b847c60f040 26a4 Waiting 4m:03.203 WrPushLock
//	System 4 ffff9709ab278040 c80 1 0 0 Waiting 43s.296 WrFastMutex Owning Thread: ffff9709ac20e040 nt!ExAcquireFastMutex+0x122
type mexKernelRow struct {
	Image   word      `parser:"@@ '.'? ('(' Num ')')?"`
	PID     short     `parser:"@@?"`
	Address column    `parser:"@@"`
	TID     short     `parser:"@@"`
	Figures []mexTime `parser:"@@*"`
	State   word      `parser:"(?= 'Waiting' | 'Running' | 'Ready' | 'Standby' | 'Terminated') @@"`
	Waited  mexTime   `parser:"@@"`
	Reason  word      `parser:"@@"`
	Owner   num       `parser:"('Owning' 'Thread' ':' @@)?"`
	Rest    tail      `parser:"@@?"`
}

func (g *mexKernelRow) apply(a *assembler, l *line) bool {
	t := a.startKernelThread(mexListBlock, model.ThreadRef{Address: g.Address.address(l), TID: g.TID.id(l)}, g.PID.id(l), l)
	if t.Image == "" {
		t.Image = a.intern(g.Image.bytes(l))
	}
	a.setMexState(t, g.State, g.Reason, &g.Waited, l)
	if g.Owner.ok() {
		t.Objects = []model.WaitObject{{Line: l.number, Type: model.OwnedLock, Owner: g.Owner.address(l)}}
	}
	a.stack.expected = false
	return true
}

// mexUserHeader heads one user thread, or the list of them.
//
//	DbgID ThreadID       User Kernel Create Time (UTC)
//	DbgId ThreadId Apartment Kind   CLR          GC Mode    GC Suspending?
//	# DbgID ThdID Wait Function       User Kernel Info     TEB              Create Time
type mexUserHeader struct {
	List    bool `parser:"'#'? ('DbgID' (@'ThdID' | 'ThreadID')"`
	Managed bool `parser:"| @'DbgId' 'ThreadId')"`
	Rest    tail `parser:"@@"`
}

func (g *mexUserHeader) apply(a *assembler, _ *line) bool {
	a.mex.current = nil
	if g.List {
		a.enter(mexListBlock)
	} else {
		a.enter(mexThreadBlock)
	}
	return true
}

// mexUserThread is the row under the heading of !mex.t or !clrstack2.
//
//	1     27b4 (0n10164)    0      0 08/07/2023 08:21:05.183 AM
//	9     28c4 MTA       Worker v4.8.4200.00 Preemptive no
type mexUserThread struct {
	Number short `parser:"@@"`
	TID    short `parser:"@@"`
	Native bool  `parser:"(@'(' | Word)"`
	Rest   tail  `parser:"@@"`
}

func (g *mexUserThread) apply(a *assembler, l *line) bool {
	if !a.in(mexThreadBlock) || a.mex.current != nil {
		return false
	}
	t := a.startUserThread(mexThreadBlock, model.ThreadRef{Number: model.Some(g.Number.count(l)), TID: g.TID.id(l)}, l)
	if a.mex.current = t; !g.Native {
		a.expectStack(model.ManagedTrace, t)
	}
	return true
}

// mexUserRow is a thread in !mex.lt. Its wait function is not a stack.
//
//	->     0  1040 Test!main+0xe3     0      0 Event... 000000cc67b70000 08/11/2023 07:37:29.175 AM
type mexUserRow struct {
	Current bool  `parser:"@('-' '>')?"`
	Number  short `parser:"@@"`
	TID     short `parser:"@@"`
	Rest    tail  `parser:"@@"`
}

func (g *mexUserRow) apply(a *assembler, l *line) bool {
	if !a.in(mexListBlock) || a.target.Mode == model.KernelMode {
		return false
	}
	t := a.startUserThread(mexListBlock, model.ThreadRef{Number: model.Some(g.Number.count(l)), TID: g.TID.id(l)}, l)
	t.Current, a.stack.expected = t.Current || g.Current, false
	if c, ok := a.command("!lt", "!listthreads"); ok && len(c.Args) == 0 {
		a.listThread(t.Number.Value, l)
	}
	return true
}

// mexGroup heads a stack in !mex.us, and names its threads or the first of them.
//
//	10 threads [stats]: 1 2 3 4 5 6 7 8 9 10
//	1 thread [stats]: ffffc983f2d47040
type mexGroup struct {
	Count   num  `parser:"@@ ('thread' | 'threads') ('[' 'stats' ']')? ':'"`
	Threads tail `parser:"@@"`
}

func (g *mexGroup) apply(a *assembler, l *line) bool {
	var threads []*model.Thread
	for name := range bytes.FieldsSeq(g.Threads.bytes(l)) {
		name, _, _ = bytes.Cut(name, []byte("[")) // a link that was copied with its command
		address, ok := parseAddress(string(name))
		if !ok {
			continue
		}
		ref := model.ThreadRef{Address: address}
		if len(name) < wideDigits {
			ref = model.ThreadRef{Number: model.Some(int(readNumber(name, 10)))}
		}
		threads = append(threads, a.stop.AddThread(ref, l.number))
	}
	if len(threads) == 0 {
		return false
	}
	a.enter(mexGroupBlock)
	a.expectStack(model.NativeTrace, threads...)
	a.startStack(l, sitesOnly)
	a.stack.trace.Unnamed = int32(max(0, g.Count.count(l)-len(threads)))
	return true
}

// mexGroupTotal ends !mex.us.
//
//	4 stack(s) with 13 threads displayed (13 Total threads)
//	Threads matching filter: 2 out of 257
type mexGroupTotal struct {
	Total  num  `parser:"Num 'stack' '(' Word ')' 'with' Num 'threads' 'displayed' '(' @@ 'Total' 'threads' ')'"`
	Filter tail `parser:"| 'Threads' 'matching' 'filter' @@"`
}

func (g *mexGroupTotal) apply(a *assembler, l *line) bool {
	a.leave()
	if g.Total.ok() && a.target.Mode == model.UserMode {
		a.stop.ThreadCount, a.stop.ThreadCountLine = model.Some(g.Total.count(l)), l.number
	}
	return true
}

var frameNote = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\+0x[0-9a-f]+\s+([A-Z][A-Za-z ]+:\s.*)`) })

// readFrameNote reads the Info column of a frame whose call site starts the text.
func (a *assembler) readFrameNote(text []byte, l *line) {
	if note := frameNote().FindSubmatch(text); note != nil {
		a.reread(note[1], l.number)
	}
}
