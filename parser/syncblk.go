package parser

import (
	"bytes"

	"github.com/dumpscan/dumpscan/model"
)

// monitorState follows the .NET locks of SOS, SOSEX and MEX.
type monitorState struct {
	current *model.Lock
	// holder is the thread that !dlk is telling of.
	holder model.ThreadRef
	rows   resourceRows
}

var syncBlockBlock = &block{name: "!syncblk"}

func monitorGrammars() []*grammar {
	return []*grammar{form[syncBlockRow](), form[syncBlockDetail](), form[syncBlockWaiters](), form[mexMonitorLine]()}
}

// syncBlockRow is a row of !syncblk. MonitorHeld is one for the owner and two for each waiter.
//
//	52 20ee3118          229         2 20fc6ba0 9628  42   0a13ee8c System.Object
//	906 0000000016c40e78 186         0 0000000000000000     none    000000047f93c2a8 System.Object
type syncBlockRow struct {
	Index     short `parser:"@@"`
	SyncBlock addr  `parser:"@@"`
	Held      short `parser:"@@"`
	Recursion short `parser:"@@ Num"`
	Gone      bool  `parser:"( 'none' | @'orphaned' | @'Failed' 'to' 'request' 'Thread' 'at' Num"`
	TID       num   `parser:"| @@"`
	Number    short `parser:"( @@"`
	Dead      bool  `parser:"| @'XXX' ) )"`
	Object    num   `parser:"@@?"`
	Type      tail  `parser:"@@?"`
}

func (g *syncBlockRow) apply(a *assembler, l *line) bool {
	if !a.in(syncBlockBlock) {
		if g.TID.ok() && !bytes.ContainsRune(g.Type.bytes(l), '.') {
			return false
		}
		a.enter(syncBlockBlock)
	}
	a.sawMode(model.UserMode)
	a.sawAddress(g.SyncBlock.narrow(l))
	index, held := g.Index.count(l), g.Held.count(l)
	record := Record{Kind: SyncBlockRecord, Line: l.number, Index: &index, Held: &held, OwnerTID: g.TID.id(l), Object: g.Object.address(l)}
	a.records.start(func() Record { return record })
	if a.waiting().monitor.current = nil; held == 0 {
		return true
	}
	lock := a.lock(lockKey{kind: model.Monitor, address: record.Object, syncBlock: g.SyncBlock.address(l)}, l)
	lock.Line, lock.Name, a.waits.monitor.current = l.number, a.intern(g.Type.bytes(l)), lock
	lock.Waiting, lock.WaitingLine = model.Some(held/2), l.number
	switch owner := userParty(record.OwnerTID, l); {
	case g.Gone || g.Dead:
		owner.Gone = true
		addOwner(lock, owner)
	case owner.TID != 0:
		addOwner(lock, a.livingThread(model.ThreadRef{TID: owner.TID, Number: model.Some(g.Number.count(l))}, l))
	}
	return true
}

// syncBlockDetail is the table's heading or one of its totals.
type syncBlockDetail struct {
	Heading tail `parser:"'Index' 'SyncBlock' @@"`
	Total   bool `parser:"| @('Total' | 'CCW' | 'RCW' | 'ComClassFactory' | 'ComCallWrapper' | 'ComPlusWrapper' | 'Free') Num"`
}

func (g *syncBlockDetail) apply(a *assembler, _ *line) bool {
	if g.Heading.ok() {
		a.enter(syncBlockBlock)
	}
	return a.in(syncBlockBlock)
}

// syncBlockWaiters follows a row in PSSCOR's !syncblk, with the debugger's thread numbers.
//
//	Waiting threads: 14 22 23
type syncBlockWaiters struct {
	Threads []short `parser:"'Waiting' 'threads' ':' @@*"`
	More    tail    `parser:"@@?"`
}

func (g *syncBlockWaiters) apply(a *assembler, l *line) bool {
	if lock := a.waiting().monitor.current; a.in(syncBlockBlock) && lock != nil {
		for _, number := range g.Threads {
			a.addWaiter(lock, model.Party{ThreadRef: model.ThreadRef{Number: model.Some(number.count(l))}, Line: l.number})
		}
	}
	return a.in(syncBlockBlock)
}

// mexMonitorLine is the lock that the thread of !clrstack2 waits for.
//
//	Object         0x000000000276242c
//	Owner Thread 1 2c68
type mexMonitorLine struct {
	Object addr  `parser:"'Object' @@"`
	Owner  short `parser:"| 'Owner' 'Thread' Num @@"`
}

func (g *mexMonitorLine) apply(a *assembler, l *line) bool {
	s, t := &a.waiting().monitor, a.mex.current
	switch {
	case !a.in(mexThreadBlock) || t == nil || t.Address != 0:
		return false
	case g.Object.ok():
		s.current = a.lock(lockKey{kind: model.Monitor, address: g.Object.address(l)}, l)
		a.addWaiter(s.current, model.Party{ThreadRef: t.ThreadRef, Line: l.number})
	case s.current != nil && g.Owner.id(l) != 0:
		addOwner(s.current, userParty(g.Owner.id(l), l))
	}
	return true
}
