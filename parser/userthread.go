package parser

import (
	"bytes"

	"github.com/dumpscan/dumpscan/model"
)

// userThreadState follows ~, ~*k and !uniqstack.
type userThreadState struct {
	current *model.Thread
	// list is the current command's list, and next the number that should come next in it.
	list *model.Listing
	next int
}

var userThreadBlock = &block{name: "~"}

func userThreadGrammars() []*grammar {
	return []*grammar{form[userThreadHeader](), form[userThreadStart](), form[userThreadPriority](), form[threadTotal]()}
}

// userThreadHeader starts a thread of a user process.
//
//	.  0  Id: 1f04.6e78 Suspend: 0 Teb: 00000086`9ff0a000 Unfrozen "main"
type userThreadHeader struct {
	Marker   string `parser:"@('.' | '#')?"`
	Number   num    `parser:"@@"`
	PID      num    `parser:"('Id' | 'id') ':' @@"`
	TID      num    `parser:"'.' @@"`
	Negative bool   `parser:"('Suspend' ':' @'-'?"`
	Suspend  num    `parser:"@@)? ('Teb' ':'? Num)? ('Unfrozen' | 'Frozen')?"`
	Name     tail   `parser:"@@?"`
}

func (g *userThreadHeader) apply(a *assembler, l *line) bool {
	number := g.Number.count(l)
	t := a.startUserThread(userThreadBlock, model.ThreadRef{Number: model.Some(number), TID: g.TID.id(l)}, l)
	t.PID = g.PID.id(l)
	if g.Suspend.ok() {
		count := int16(g.Suspend.count(l))
		if g.Negative {
			count = -count
		}
		t.SuspendCount = model.Some(count)
	}
	if name := g.Name.bytes(l); len(name) > 2 && name[0] == '"' {
		t.Name = a.intern(bytes.Trim(name, `"`))
	}
	// !uniqstack marks every thread as the current one.
	t.Current = t.Current || g.Marker == "." && !a.ran("!uniqstack")
	t.Event = t.Event || g.Marker == "#"
	if a.listsAllThreads() {
		a.listThread(number, l)
	}
	return true
}

// startUserThread enters the block of a thread, whose stack may follow.
func (a *assembler) startUserThread(b *block, ref model.ThreadRef, l *line) *model.Thread {
	a.enter(b)
	a.sawMode(model.UserMode)
	t := a.stop.AddThread(ref, l.number)
	t.Line = l.number
	a.userThreads.current = t
	a.records.thread(t, l.number)
	a.expectStack(a.nativeKind(), t)
	return t
}

func (a *assembler) listsAllThreads() bool {
	for _, c := range a.session.commands {
		if c.AllThreads {
			return true
		}
	}
	return false
}

// listThread counts a thread into the list of all threads. A dump numbers them
// from 0 without gaps, so a gap means that rows were cut out.
func (a *assembler) listThread(number int, l *line) {
	s := &a.userThreads
	if s.list == nil || a.listing != s.list {
		s.list, s.next = &a.stop.ThreadList, 0
		if s.list.Complete() {
			s.list = new(model.Listing) // the one before cannot be bettered
		}
		a.startListing(s.list, l, false)
	}
	if number > s.next {
		s.list.Elided = true
	}
	s.next = number + 1
}

// userThreadStart follows the header in ~* and !uniqstack.
//
//	Start: rpcrt4!ThreadStartRoutine (77d37e70)
type userThreadStart struct {
	Site tail `parser:"'Start' ':' @@"`
}

func (g *userThreadStart) apply(a *assembler, l *line) bool {
	if a.in(userThreadBlock) {
		a.userThreads.current.Start = a.startSite(g.Site.bytes(l))
	}
	return a.in(userThreadBlock)
}

// userThreadPriority follows the start address.
//
//	Priority: 0  Priority class: 32  Affinity: f
type userThreadPriority struct {
	Rest tail `parser:"'Priority' ':' @@"`
}

func (*userThreadPriority) apply(a *assembler, _ *line) bool { return a.in(userThreadBlock) }

// threadTotal starts and ends !uniqstack.
//
//	Processing 1431 threads, please wait
//	Total threads: 1431
type threadTotal struct {
	Processing num `parser:"'Processing' @@ 'threads' ',' 'please' 'wait'"`
	Total      num `parser:"| 'Total' 'threads' ':' @@"`
}

func (g *threadTotal) apply(a *assembler, l *line) bool {
	a.leave()
	a.stop.ThreadCount, a.stop.ThreadCountLine = model.Some(max(g.Processing.count(l), g.Total.count(l))), l.number
	return true
}
