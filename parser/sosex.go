package parser

import (
	"bytes"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

var (
	sosexBlock  = &block{name: "!dlk", loose: true}
	rwLockBlock = &block{name: "!rwlock", loose: true}
)

func sosexGrammars() []*grammar {
	return []*grammar{form[sosexProgress](), form[sosexRow](), form[sosexStory](), form[sosexPlace](), form[rwLockThreads]()}
}

// sosexProgress precedes a table. Without the command, only it says what the table lists.
//
//	Scanning for holders of ReaderWriterLock locks...
//	Scanning for threads waiting on SyncBlocks...
type sosexProgress struct {
	Start   bool `parser:"( @('Examining' 'SyncBlocks')"`
	Waiters bool `parser:"| 'Scanning' 'for' ('holders' 'of' | @'threads' 'waiting' 'on') )"`
	Rest    tail `parser:"@@"`
}

func (g *sosexProgress) apply(a *assembler, _ *line) bool {
	a.enter(sosexBlock)
	a.sawMode(model.UserMode)
	switch s := &a.waiting().monitor; {
	case g.Start:
		s.rows = noRows
	case g.Waiters:
		s.rows = waiterRows
	default:
		s.rows = ownerRows
	}
	return true
}

// sosexLock is a lock's type and address.
//
//	SyncBlock 000000000786e190 OBJ:00000000e0151330[System.Object]
//	RWLockSlim  000000008003fbb8
type sosexLock struct {
	Type    string `parser:"@('SyncBlock' | 'sync' | 'thinlock' | 'RWLockSlim' | 'RWLock' | 'ReaderWriterLockSlim' | 'ReaderWriterLock' | 'CritSect' | 'CriticalSection') 'block'?"`
	Address addr   `parser:"@@"`
	Object  num    `parser:"('OBJ' ':' @@)?"`
}

func (g *sosexLock) lock(a *assembler, l *line) *model.Lock {
	id := lockKey{kind: model.ReaderWriterLock, address: g.Address.address(l)}
	switch g.Type {
	case "SyncBlock", "sync":
		id = lockKey{kind: model.Monitor, syncBlock: id.address, address: g.Object.address(l)}
	case "thinlock":
		id.kind = model.Monitor
	case "CritSect", "CriticalSection":
		id.kind = model.CriticalSection
	}
	return a.lock(id, l)
}

// sosexRow is a row of !mlocks or !mwaits. A thread that has exited is numbered -1.
//
//	0x1f       116        0x1140      RWLockSlim  000000008003fbb8  Writer
type sosexRow struct {
	ManagedID prefixed  `parser:"@@"`
	Gone      bool      `parser:"@'-'?"`
	Number    short     `parser:"@@"`
	TID       prefixed  `parser:"@@"`
	Lock      sosexLock `parser:"@@"`
	Reader    bool      `parser:"@'Reader'?"`
	Rest      tail      `parser:"@@?"`
}

func (g *sosexRow) apply(a *assembler, l *line) bool {
	rows := a.waiting().monitor.rows
	switch locks, waits := a.ran("!mlocks"), a.ran("!mwaits"); {
	case locks && !waits:
		rows = ownerRows
	case waits && !locks:
		rows = waiterRows
	case rows == noRows || !a.in(sosexBlock):
		return false
	}
	a.enter(sosexBlock)
	p := model.Party{ThreadRef: model.ThreadRef{ManagedID: int(int32(g.ManagedID.hex(l)))}, Line: l.number}
	if !g.Gone {
		p = a.livingThread(model.ThreadRef{ManagedID: p.ManagedID, TID: g.TID.id(l), Number: model.Some(g.Number.count(l))}, l)
	}
	if p.Gone, p.Shared = g.Gone, g.Reader; rows == ownerRows {
		addOwner(g.Lock.lock(a, l), p)
	} else {
		a.addWaiter(g.Lock.lock(a, l), p)
	}
	return true
}

// sosexStory is half of what !dlk says of a thread in a deadlock.
//
//	CLR thread 0x1f holds the Writer lock on ReaderWriterLockSlim 000000008003fbb8
//	...and is waiting for the lock on SyncBlock 000000000786e190 OBJ:00000000e0151330[System.Object]
//	waits sync block 00000000024c6928 OBJ:000000007fff0fa8[System.String]
type sosexStory struct {
	Holder num       `parser:"('CLR' 'thread' @@ 'holds' | ('..' | '.')* 'and' 'is' 'waiting' 'for' | 'waits') ('the' | Num | 'an')?"`
	Reader bool      `parser:"(@'Reader' | 'Writer' | 'Upgradable' 'Reader'?)? ('lock' 'on')?"`
	Lock   sosexLock `parser:"@@"`
	Type   []piece   `parser:"('[' ((?! ']') @@)+ ']')?"`
	Rest   tail      `parser:"@@?"`
}

func (g *sosexStory) apply(a *assembler, l *line) bool {
	s := &a.waiting().monitor
	if g.Holder.ok() {
		s.holder = model.ThreadRef{ManagedID: g.Holder.count(l)}
	} else if !a.in(sosexBlock) || s.holder.ManagedID == 0 {
		return false
	}
	a.enter(sosexBlock)
	a.sawMode(model.UserMode)
	lock, p := g.Lock.lock(a, l), model.Party{ThreadRef: s.holder, Line: l.number, Shared: g.Reader}
	if fill(&lock.Name, join(l, g.Type)); g.Holder.ok() {
		addOwner(lock, p)
	} else {
		a.addWaiter(lock, p)
		a.waits.awaited[p.ManagedID] = lock
	}
	return true
}

// sosexPlace says where a thread of the deadlock waits.
//
//	CLR Thread 0x4 is waiting at Shop.Cart.Total()(+0x11 IL,+0x83 Native)
type sosexPlace struct {
	Thread num  `parser:"'CLR' 'Thread' @@ 'is' 'waiting' 'at'"`
	Method tail `parser:"@@"`
}

func (g *sosexPlace) apply(a *assembler, l *line) bool {
	id := g.Thread.count(l)
	if lock := a.waiting().awaited[id]; lock != nil {
		method, _, _ := bytes.Cut(g.Method.bytes(l), []byte("("))
		for i, waiter := range lock.Waiters {
			if waiter.ManagedID == id && len(method) > 0 {
				lock.Waiters[i].Site = a.sites.intern(model.Site{Function: string(method)})
			}
		}
	}
	return a.in(sosexBlock)
}

// rwLockThreads is a line of !rwlock that names threads by their managed ids.
//
//	WriteLockOwnerThread:             0xaa (DEAD)
//	WaitingReaderThreadIds:           0x2e,0x3e,0x2b
type rwLockThreads struct {
	Role    string `parser:"@('WriteLockOwnerThread' | 'WriterThread' | 'UpgradableReadLockOwnerThread' | 'ReaderThreadIds' | 'WaitingReaderThreadIds' | 'WaitingWriterThreadIds' | 'WaitingUpgradableReaderThreadIds' | 'WaitingWriterUpgradeThreadIds') ':'"`
	Threads tail   `parser:"@@"`
}

func (g *rwLockThreads) apply(a *assembler, l *line) bool {
	s := &a.waiting().monitor
	writer := g.Role == "WriteLockOwnerThread" || g.Role == "WriterThread"
	if writer || !a.in(rwLockBlock) || s.current == nil {
		a.enter(rwLockBlock)
		address, _ := a.argumentOf("!rwlock")
		s.current = a.lock(lockKey{kind: model.ReaderWriterLock, address: address}, l)
	}
	// The list runs far beyond the tokens that a line may have.
	for entry := range bytes.SplitSeq(g.Threads.bytes(l), []byte(",")) {
		p := model.Party{ThreadRef: model.ThreadRef{ManagedID: int(int32(readNumber(bytes.TrimSpace(entry), 16)))}, Line: l.number}
		switch p.Gone, p.Shared = bytes.Contains(entry, []byte("DEAD")), !writer; {
		case p.ManagedID == 0:
		case !strings.HasPrefix(g.Role, "Waiting"):
			addOwner(s.current, p)
		default:
			a.addWaiter(s.current, p)
		}
	}
	return true
}
