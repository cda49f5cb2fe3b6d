package parser

import (
	"time"

	"github.com/dumpscan/dumpscan/model"
)

// threadState follows the kernel's THREAD blocks.
type threadState struct {
	// current is the thread whose header was read last.
	current *model.Thread
	// listed is the process whose threads !stacks is printing.
	listed *model.Process
}

var (
	threadBlock = &block{name: "!thread"}
	stacksBlock = &block{name: "!stacks"}
)

// tick is the usual length of a clock tick, for layouts that print no time.
const tick = 15625 * time.Microsecond

func threadGrammars() []*grammar {
	return []*grammar{
		form[threadHeader](), form[threadHeaderEnd](), form[waitObjectRow](), form[threadIRP](), form[owningProcess](),
		form[waitTime](), form[threadTime](), form[startAddress](), form[stackBounds](), form[threadPriority](),
		form[suspendCount](), form[alpcWait](), form[lpcLine](), form[notResident](), form[threadDetail](),
		form[stacksProcess](), form[stacksRow](),
	}
}

// threadHeader starts a kernel thread. Authors shorten it and pastes wrap it, so
// everything after the address is optional.
//
//	THREAD fffffa8002119700  Cid 0310.0318  Teb: 000007fffffdc000 Win32Thread: 0000000000000000 WAIT: (WrQueue) UserMode Alertable
type threadHeader struct {
	Address addr          `parser:"'THREAD' @@"`
	PID     num           `parser:"('Cid' @@"`
	TID     num           `parser:"'.' @@)? ('Teb' ':' Num?)? ('Win32Thread' ':' Num?)?"`
	Status  *threadStatus `parser:"@@?"`
	Rest    tail          `parser:"@@?"`
}

func (g *threadHeader) apply(a *assembler, l *line) bool {
	t := a.startKernelThread(threadBlock, model.ThreadRef{Address: g.Address.address(l), TID: g.TID.id(l)}, g.PID.id(l), l)
	a.sawAddress(g.Address.narrow(l))
	if g.Status != nil {
		t.Objects, t.Reply = nil, nil
		g.Status.set(a, t, l)
	}
	return true
}

// startKernelThread enters the block of a thread, whose stack may follow.
func (a *assembler) startKernelThread(b *block, ref model.ThreadRef, pid model.ID, l *line) *model.Thread {
	a.enter(b)
	a.sawMode(model.KernelMode)
	t := a.stop.AddThread(ref, l.number)
	t.Line = l.number
	if pid != 0 {
		t.PID = pid
	}
	if p := a.processes.current; p != nil && p.PID == pid && pid != 0 {
		t.Process, t.Image = p, p.Image
	}
	a.threads.current = t
	a.records.thread(t, l.number)
	a.expectStack(model.NativeTrace, t)
	return t
}

// threadStatus ends a header.
//
//	WAIT: (Executive) KernelMode Non-Alertable    RUNNING on processor 3    READY
type threadStatus struct {
	State     string `parser:"@('WAIT' | 'RUNNING' | 'READY' | 'STANDBY' | 'TERMINATED' | 'GATEWAIT' | 'INITIALIZED' | 'TRANSITION' | 'DEFERREDREADY')?"`
	Reason    word   `parser:"':'? ('(' @@ ')')?"`
	Kernel    bool   `parser:"(@'KernelMode' | 'UserMode')? ('Alertable' | 'Non-Alertable')?"`
	Processor num    `parser:"('on' 'processor' @@)?"`
}

func (g *threadStatus) set(a *assembler, t *model.Thread, l *line) {
	if g.State != "" {
		if t.State != model.ThreadState(g.State) {
			t.WaitReason, t.KernelWait = "", false
		}
		t.State = model.ThreadState(g.State)
	}
	if g.Reason.ok() {
		t.WaitReason = model.WaitReason(a.intern(g.Reason.bytes(l)))
	}
	t.KernelWait = t.KernelWait || g.Kernel
	if g.Processor.ok() && t.State == model.Running {
		processor := int(int16(g.Processor.hex(l)))
		t.Processor = model.Some(int16(processor))
		a.runsOn(t, processor)
	}
}

// threadHeaderEnd is what was wrapped off a header.
//
//	(Unknown) UserMode Non-Alertable
type threadHeaderEnd struct {
	Status *threadStatus `parser:"('Teb' ':')? Num? ('Win32Thread' ':')? Num? (?= Word | '(') @@"`
}

func (g *threadHeaderEnd) apply(a *assembler, l *line) bool {
	if !a.in(threadBlock) || a.stack.open || g.Status == nil {
		return false
	}
	g.Status.set(a, a.threads.current, l)
	return true
}

// waitObjectRow is one object that the thread waits for.
//
//	fffffa80021197b8  NotificationTimer
//	8812e6c0  Mutant - owning thread 88c17db0
type waitObjectRow struct {
	Address column `parser:"@@"`
	Type    word   `parser:"(?! Num) @@ ('Limit' Num)?"`
	Owner   num    `parser:"('-' 'owning' 'thread' @@)?"`
}

func (g *waitObjectRow) apply(a *assembler, l *line) bool {
	if !a.in(threadBlock) || a.stack.open {
		return false
	}
	t := a.threads.current
	t.Objects = append(t.Objects, model.WaitObject{
		Line: l.number, Address: g.Address.address(l), Type: model.ObjectType(a.intern(g.Type.bytes(l))), Owner: g.Owner.address(l),
	})
	return true
}

// threadIRP is a row under "IRP List:", or that heading.
//
//	fffffa80022d4410: (0006,03a0) Flags: 00060030  Mdl: 00000000
type threadIRP struct {
	Heading bool   `parser:"@'IRP' 'List' ':'"`
	Address column `parser:"| @@ ':' '(' Num ',' Num ')' 'Flags' ':' Num 'Mdl' ':' Num"`
}

func (g *threadIRP) apply(a *assembler, l *line) bool {
	switch t := a.threads.current; {
	case !a.in(threadBlock):
		return false
	case g.Heading:
		t.IRPs = nil
	default:
		t.IRPs = append(t.IRPs, g.Address.address(l))
	}
	return true
}

// owningProcess has no image on XP.
//
//	Owning Process            fffffa800209f880       Image:         svchost.exe
type owningProcess struct {
	Address num  `parser:"'Owning' 'Process' @@"`
	Image   tail `parser:"('Image' ':' @@?)?"`
}

func (g *owningProcess) apply(a *assembler, l *line) bool {
	if !a.in(threadBlock) {
		return false
	}
	image := g.Image.bytes(l)
	if string(image) == "<Unknown>" || string(image) == "N/A" {
		image = nil
	}
	a.setOwner(a.threads.current, g.Address.address(l), image, l)
	return true
}

// setOwner links a thread to its process, and lets each fill the other's gaps.
func (a *assembler) setOwner(t *model.Thread, process model.Address, image []byte, l *line) {
	if process == 0 {
		return
	}
	if t.Process == nil || t.Process.Address != process {
		t.Process = a.target.AddProcess(process, l.number)
	}
	p := t.Process
	if p.Image == "" && len(image) > 0 {
		p.Image = a.intern(image)
	}
	if p.PID == 0 {
		p.PID = t.PID
	}
	t.Image = p.Image
}

// waitTime says how long the thread has waited. The old forms give the moment at
// which the wait began, not its length, unless "Elapsed Ticks" follows.
//
//	Wait Start TickCount      42336          Ticks: 122 (0:00:00:01.906)
type waitTime struct {
	Ticks num    `parser:"('Wait' 'Start' 'TickCount' Num)? 'Elapsed'? 'Ticks' ':' @@"`
	Time  *clock `parser:"('(' @@ ')')?"`
}

func (g *waitTime) apply(a *assembler, l *line) bool {
	if !a.in(threadBlock) {
		return false
	}
	t := a.threads.current
	t.Ticks, t.WaitLine = model.Some(g.Ticks.decimal(l)), l.number
	if g.Time != nil {
		t.Waited = model.Some(g.Time.duration(l))
	} else {
		t.Waited = model.Some(time.Duration(g.Ticks.count(l)) * tick)
	}
	return true
}

// threadTime is processor time since the thread began.
//
//	KernelTime                01:09:32.130
type threadTime struct {
	Kernel bool  `parser:"('UserTime' | @'KernelTime')"`
	Time   clock `parser:"@@"`
}

func (g *threadTime) apply(a *assembler, l *line) bool {
	switch t := a.threads.current; {
	case !a.in(threadBlock):
		return false
	case g.Kernel:
		t.KernelTime, t.KernelTimeLine = model.Some(g.Time.duration(l)), l.number
	default:
		t.UserTime, t.TimesLine = model.Some(g.Time.duration(l)), l.number
	}
	return true
}

// startAddress is where the thread began. The Win32 one says more than the other.
//
//	Win32 Start Address ntdll!TppWaiterpThread (0x00000000776c6930)
type startAddress struct {
	Win32 bool `parser:"@'Win32'? 'Start' 'Address'"`
	Site  tail `parser:"@@"`
}

func (g *startAddress) apply(a *assembler, l *line) bool {
	if !a.in(threadBlock) {
		return false
	}
	if t := a.threads.current; g.Win32 || t.Start == nil {
		t.Start = a.startSite(g.Site.bytes(l))
	}
	return true
}

// stackBounds shares a line with "Stack Init" on x86.
//
//	Base fffff9800ccac000 Limit fffff9800cca6000 Call 0
type stackBounds struct {
	Base  num `parser:"('Stack' 'Init' Num 'Current' Num)? 'Base' @@"`
	Limit num `parser:"'Limit' @@ ('Call' Num)?"`
}

func (g *stackBounds) apply(a *assembler, l *line) bool {
	if a.in(threadBlock) {
		a.threads.current.StackBase, a.threads.current.StackLimit = g.Base.address(l), g.Limit.address(l)
	}
	return a.in(threadBlock)
}

// threadPriority goes on in at least five layouts.
//
//	Priority 9 BasePriority 8 PriorityDecrement 0 IoPriority 2 PagePriority 5
type threadPriority struct {
	Priority num  `parser:"'Priority' @@"`
	Rest     tail `parser:"@@?"`
}

func (g *threadPriority) apply(a *assembler, l *line) bool {
	if a.in(threadBlock) {
		a.threads.current.Priority = model.Some(int16(g.Priority.count(l)))
	}
	return a.in(threadBlock)
}

// suspendCount follows the header of a suspended thread.
//
//	SuspendCount 1
type suspendCount struct {
	Count num `parser:"'SuspendCount' @@"`
}

func (g *suspendCount) apply(a *assembler, l *line) bool {
	if a.in(threadBlock) {
		a.threads.current.SuspendCount = model.Some(int16(g.Count.count(l)))
	}
	return a.in(threadBlock)
}

// notResident may or may not be followed by frames.
type notResident struct {
	PagedOut bool `parser:"@'Kernel' 'stack' 'not' 'resident' '.'?"`
}

func (*notResident) apply(a *assembler, _ *line) bool {
	if a.in(threadBlock) {
		a.threads.current.PagedOut = true
	}
	return a.in(threadBlock)
}

// threadDetail is a line of a thread that the model has no use for.
type threadDetail struct {
	Label bool `parser:"@( 'Not' 'impersonating' | 'Impersonation' 'token' | 'DeviceMap' | 'Attached' 'Process' | 'Context' 'Switch' 'Count' | 'Stack' 'Init' | 'Initial' 'Sp' | 'WaitTime' | 'Wait' 'Start' 'TickCount' Num EOF | 'Pending' 'LPC' | 'Unable' 'to' 'read' | 'Scheduling' 'Group' | 'Cannot' ('get' | 'read') | 'IdealProcessor' | 'IoPriority' | 'PagePriority' | Num ':' '[' )"`
	Rest  tail `parser:"@@?"`
}

func (*threadDetail) apply(a *assembler, _ *line) bool { return a.in(threadBlock) }
