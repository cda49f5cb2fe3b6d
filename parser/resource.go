package parser

import (
	"bytes"
	"time"

	"github.com/dumpscan/dumpscan/model"
)

// resourceState follows one executive resource. It outlasts its block, since
// !locks -v prints THREAD blocks in the middle of it.
type resourceState struct {
	current *model.Lock
	// owners and sharedWaiters are the counts that the log gives.
	owners, sharedWaiters int
	shared                bool
	rows                  resourceRows
}

// resourceRows says which threads the coming rows list.
type resourceRows uint8

const (
	noRows resourceRows = iota
	ownerRows
	waiterRows
)

var (
	resourceBlock = &block{name: "!locks"}
	// extensionLockBlock is a lock as MEX or WinDE prints it.
	extensionLockBlock = &block{name: "!eresource", loose: true}
)

func resourceGrammars() []*grammar {
	return []*grammar{form[resourceHeader](), form[resourceCount](), form[resourceThreads](), form[resourceWaiters](), form[resourceTotal](),
		form[mexResourceLine](), form[mexResourceRow](), form[mexResourceNote](), form[windeThreadRow]()}
}

// resourceHeader starts a resource.
//
//	Resource @ 0xffff988d80d05a90    Exclusively owned
//	Resource @ nt!PiEngineLock (0x8095a0a0)    Shared 2 owning threads
type resourceHeader struct {
	Name      piece `parser:"'Resource' '@' (@@ '(')?"`
	Address   addr  `parser:"@@ ')'?"`
	Exclusive bool  `parser:"( @'Exclusively' 'owned'"`
	Owners    num   `parser:"| 'Shared' @@ 'owning' 'threads' | 'Available' )?"`
	Remark    tail  `parser:"@@?"`
}

func (g *resourceHeader) apply(a *assembler, l *line) bool {
	a.enter(resourceBlock)
	a.sawMode(model.KernelMode)
	a.sawAddress(g.Address.narrow(l))
	lock := a.lock(lockKey{kind: model.Resource, address: g.Address.address(l)}, l)
	a.forgetParties(lock, l)
	lock.Name, lock.Waiting = g.Name.text(l), model.Some(0)
	a.waits.resource = resourceState{current: lock, owners: max(1, g.Owners.count(l)), shared: g.Owners.ok()}
	return true
}

// resourceCount is left out when it is zero. The contention count is a lifetime total.
//
//	NumberOfExclusiveWaiters = 3
type resourceCount struct {
	Name   string `parser:"@('Contention' | 'NumberOfSharedWaiters' | 'NumberOfExclusiveWaiters') 'Count'? '='"`
	Count  num    `parser:"@@"`
	Remark tail   `parser:"@@?"`
}

func (g *resourceCount) apply(a *assembler, l *line) bool {
	s := &a.waiting().resource
	if !a.in(resourceBlock) || s.current == nil {
		return false
	}
	if g.Name != "Contention" {
		s.current.Waiting.Value += g.Count.count(l)
		s.current.WaitingLine = l.number
	}
	if g.Name == "NumberOfSharedWaiters" {
		s.sharedWaiters = g.Count.count(l)
	}
	return true
}

// resourceThreads lists the owners, which have a star, and the shared waiters.
//
//	Threads: 8a4cb533-01<*> *** Actual Thread 8a4cb530
//	ffff988d9145a080-01    ffff988d9317a080-01
type resourceThreads struct {
	Entries []resourceEntry `parser:"('Threads' ':')? @@+"`
	Remark  tail            `parser:"@@?"`
}

type resourceEntry struct {
	Thread column `parser:"'**'? @@ '-' Num"`
	Owner  bool   `parser:"@('<' '*' '>')?"`
	Actual num    `parser:"('**' 'Actual' 'Thread' @@)?"`
}

func (g *resourceThreads) apply(a *assembler, l *line) bool {
	s := &a.waiting().resource
	// After a THREAD block of !locks -v, only a star tells the row from an address range.
	if s.current == nil || !a.in(resourceBlock) && !(a.in(threadBlock) && (g.Entries[0].Owner || a.ran("!locks"))) {
		return false
	}
	a.enter(resourceBlock)
	for _, entry := range g.Entries {
		const tag = 3
		p := kernelParty(entry.Thread.address(l)&^tag, l)
		// The oldest debuggers print no star.
		if entry.Owner || s.sharedWaiters == 0 && len(s.current.Owners) < s.owners {
			p.Shared, p.Nominal = s.shared, entry.Thread.address(l)&tag != 0
			s.current.Owners = append(s.current.Owners, p)
		} else {
			p.Shared = true
			a.addWaiter(s.current, p)
		}
	}
	return true
}

// resourceWaiters lists the exclusive waiters, four to a line.
//
//	Threads Waiting On Exclusive Access:
//	ffff988d8073e040       ffff988d93199080
type resourceWaiters struct {
	Heading bool     `parser:"( @('Threads' 'Waiting' 'On' 'Exclusive' 'Access' ':')?"`
	Threads []column `parser:"('**'? @@)* )!"`
	Remark  tail     `parser:"((?= Punct) @@)?"`
}

func (g *resourceWaiters) apply(a *assembler, l *line) bool {
	s := &a.waiting().resource
	switch {
	case s.current == nil:
		return false
	case g.Heading:
		a.enter(resourceBlock)
		s.rows = waiterRows
	case !a.in(resourceBlock) || s.rows != waiterRows:
		return false
	}
	for _, thread := range g.Threads {
		a.addWaiter(s.current, kernelParty(thread.address(l), l))
	}
	return true
}

// resourceTotal ends the listing, or starts it.
//
//	2263 total locks, 3 locks currently held
//	**** DUMP OF ALL RESOURCE OBJECTS ****
type resourceTotal struct {
	Rest tail `parser:"(Num 'total' 'locks' | '**' 'DUMP' 'OF' 'ALL' 'RESOURCE') @@?"`
}

func (*resourceTotal) apply(a *assembler, _ *line) bool {
	a.leave()
	a.sawMode(model.KernelMode)
	a.waiting().resource = resourceState{}
	return true
}

// mexResourceLine starts !mex.eresource, or one of its tables.
//
//	nt!_ERESOURCE @ ffffdf821ce68448 [verbose]
//	Exclusive owner:
//	Shared Waiters: 2
type mexResourceLine struct {
	Type    symbol `parser:"( @@"`
	Address column `parser:"'@' @@ ('[' 'verbose' ']')?"`
	Shared  bool   `parser:"| ('Exclusive' | @'Shared')"`
	Waiters bool   `parser:"('owner' | 'owners' | @'Waiters') ':' Num? )"`
}

func (g *mexResourceLine) apply(a *assembler, l *line) bool {
	s := &a.waiting().resource
	switch {
	case bytes.HasSuffix(g.Type.bytes(l), []byte("!_ERESOURCE")):
		a.enter(extensionLockBlock)
		*s = resourceState{current: a.lock(lockKey{kind: model.Resource, address: g.Address.address(l)}, l)}
	case g.Type.ok() || !a.in(extensionLockBlock):
		return false
	case g.Waiters:
		s.rows, s.shared = waiterRows, g.Shared
	default:
		s.rows, s.shared = ownerRows, g.Shared
	}
	return true
}

// mexResourceRow is an owner or a waiter.
//
//	System  ffffdf8217a30040 2s.343 vendor!DeleteWorker+0x38
type mexResourceRow struct {
	Thread column  `parser:"Word '.'? @@"`
	Waited mexTime `parser:"@@"`
	Site   symbol  `parser:"@@?"`
}

func (g *mexResourceRow) apply(a *assembler, l *line) bool {
	s := &a.waiting().resource
	if !a.in(extensionLockBlock) || s.rows == noRows || s.current == nil {
		return false
	}
	p := kernelParty(g.Thread.address(l), l)
	if p.Shared = s.shared; g.Site.ok() {
		p.Site = a.site(g.Site.bytes(l))
	}
	if s.rows == ownerRows {
		addOwner(s.current, p)
	} else {
		a.addWaiter(s.current, p)
	}
	return true
}

// mexResourceNote is what MEX says of a frame that acquires a resource.
//
//	Thread: ffffdf8217a30040 (System) exclusive owner of EResource: ffffdf821ce68448
type mexResourceNote struct {
	Owner    column `parser:"'Thread' ':' @@ ('(' (~')')+ ')')?"`
	Shared   bool   `parser:"('exclusive' | @'shared') 'owner' 'of' 'EResource' ':'"`
	Resource column `parser:"@@"`
	Source   tail   `parser:"@@?"`
}

func (g *mexResourceNote) apply(a *assembler, l *line) bool {
	if !a.in(mexThreadBlock) || a.mex.current == nil {
		return false
	}
	lock, owner := a.lock(lockKey{kind: model.Resource, address: g.Resource.address(l)}, l), kernelParty(g.Owner.address(l), l)
	owner.Shared = g.Shared
	addOwner(lock, owner)
	a.addWaiter(lock, kernelParty(a.mex.current.Address, l))
	return true
}

// windeThreadRow is a thread in WinDE's tables. Of its figures, the last before the
// flags is the length of the wait.
//
//	03FC csrss.exe 1 !t ffff988d`80e170c0 057c 15 14 1588582 35.640 0 1:59.937 ------- Wait* Exec !ev ffff8087`a7919740 dxgmms2!VidSchWaitForEvents+0x9c
type windeThreadRow struct {
	PID     short   `parser:"@@"`
	Image   []piece `parser:"((?! Num '!') @@)+ Num '!' 't'"`
	Address column  `parser:"@@"`
	TID     short   `parser:"@@"`
	Figures []piece `parser:"((?= Num | '.' | ':') @@)+ (~('Wait' | 'Ready' | 'Running' | 'Standby'))+"`
	State   string  `parser:"@('Wait' | 'Ready' | 'Running' | 'Standby') '*'?"`
	ForLock bool    `parser:"@('!' 'er')?"`
	ForFlag bool    `parser:"(@('!' 'ev') | ~Symbol)*"`
	Site    symbol  `parser:"@@?"`
}

var windeStates = map[string]model.ThreadState{"Wait": model.Waiting, "Ready": model.Ready, "Running": model.Running, "Standby": model.Standby}

func (g *windeThreadRow) apply(a *assembler, l *line) bool {
	t := a.startKernelThread(extensionLockBlock, model.ThreadRef{Address: g.Address.address(l), TID: g.TID.id(l)}, g.PID.id(l), l)
	if t.State = windeStates[g.State]; t.Image == "" {
		t.Image = join(l, g.Image)
	}
	t.Waited, t.WaitLine = model.Some(g.waited(l)), l.number
	if g.ForLock {
		t.WaitReason = "WrResource"
	} else if g.ForFlag && len(t.Objects) == 0 {
		t.Objects = []model.WaitObject{{Line: l.number, Type: "NotificationEvent"}}
	}
	if g.Site.ok() {
		a.startStack(l, sitesOnly)
		a.stack.trace.Limited = true
		a.addFrame(frame{site: a.site(g.Site.bytes(l)), line: l.number})
	}
	a.enter(extensionLockBlock)
	return true
}

// waited reads the last figure. Only the blanks tell "0 .156" from "0.156".
func (g *windeThreadRow) waited(l *line) time.Duration {
	first := len(g.Figures) - 1
	for first > 0 && l.spans[g.Figures[first].position-1].start == l.spans[g.Figures[first-1].position-1].end {
		first--
	}
	var c clock
	for i, figure := range g.Figures[first:] {
		switch mark := figure.bytes(l)[0]; {
		case mark == '.' || mark == ':':
		case i > 0 && g.Figures[first+i-1].bytes(l)[0] == '.':
			c.Fraction = num(figure)
		default:
			c.Parts = append(c.Parts, num(figure))
		}
	}
	return c.duration(l)
}
