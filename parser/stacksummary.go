package parser

import (
	"strings"
	"time"

	"github.com/dumpscan/dumpscan/model"
)

// stacksProcess heads a process's threads in !stacks.
//
//	[fffffa8003c9e040 System]
type stacksProcess struct {
	Address column  `parser:"'[' @@"`
	Image   []piece `parser:"((?! ']') @@)+ ']'"`
}

func (g *stacksProcess) apply(a *assembler, l *line) bool {
	a.enter(stacksBlock)
	p := a.target.AddProcess(g.Address.address(l), l.number)
	if p.Image == "" {
		p.Image = join(l, g.Image)
	}
	a.threads.listed = p
	return true
}

// stacksRow is a thread in !stacks. Its ticks are hexadecimal, and Windows 2000
// prints none. Further frames may follow, with nothing but their call sites.
//
//	4.0001ac  fffffa8004a1b040 000003f Blocked    nt!KiSwapContext+0x7a
type stacksRow struct {
	PID     short  `parser:"@@"`
	TID     num    `parser:"'.' @@"`
	Address column `parser:"@@"`
	Ticks   num    `parser:"@@?"`
	State   word   `parser:"@@"`
	Blocker tail   `parser:"@@?"`
}

func (g *stacksRow) apply(a *assembler, l *line) bool {
	state := model.ThreadState(strings.ToUpper(g.State.text(l)))
	if state == "BLOCKED" {
		state = model.Waiting
	} else if !a.in(stacksBlock) {
		return false
	}
	t := a.startKernelThread(stacksBlock, model.ThreadRef{Address: g.Address.address(l), TID: g.TID.id(l)}, g.PID.id(l), l)
	t.State = state
	if p := a.threads.listed; p != nil && (p.PID == 0 || p.PID == t.PID) {
		a.setOwner(t, p.Address, nil, l)
	}
	// A "negative" count means that the debugger could not read the tick count.
	if ticks := g.Ticks.hex(l); g.Ticks.ok() && ticks < 0xf000000 {
		t.Ticks, t.Waited, t.WaitLine = model.Some(ticks), model.Some(time.Duration(ticks)*tick), l.number
	}
	if t.PagedOut = g.Blocker.text(l) == "Stack paged out"; g.Blocker.ok() && !t.PagedOut {
		a.startStack(l, sitesOnly)
		a.stack.trace.Limited = true
		a.addFrame(frame{site: a.site(g.Blocker.bytes(l)), line: l.number})
	}
	return true
}
