package parser

import (
	"bytes"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// sectionState follows one critical section of !locks, !critsec or !cs.
type sectionState struct {
	current *model.Lock
	count   model.Optional[int32]
	// decoded is set when count is the number of waiters, and not the raw field.
	decoded   bool
	recursion int
	countLine model.Line
	// doubted is set when the debugger says that the next one is no critical section.
	doubted, garbled bool
}

var sectionBlock = &block{name: "!locks"}

func sectionGrammars() []*grammar {
	return []*grammar{form[sectionHeader](), form[sectionField](), form[sectionOwnerView](), form[sectionDetail](), form[sectionDoubt](),
		form[mexSectionRow](), form[mexSectionNote]()}
}

// sectionHeader starts a critical section.
//
//	CritSec app!g_Lock+0 at 00007ff605dd5af8
//	CritSec +24e750 at 24e750
//	Critical section   = 0x773d20c0 (ntdll!LdrpLoaderLock+0x0)
type sectionHeader struct {
	Name    []piece `parser:"'CritSec' ((?! 'at') @@)*"`
	Address num     `parser:"'at' @@"`
	Located num     `parser:"| 'Critical' 'section' '=' @@"`
	Symbol  tail    `parser:"('(' @@)? Text?"`
}

func (g *sectionHeader) apply(a *assembler, l *line) bool {
	a.enter(sectionBlock)
	name := join(l, g.Name) + strings.TrimSuffix(g.Symbol.text(l), ")")
	lock := a.lock(lockKey{kind: model.CriticalSection, address: g.Address.address(l) | g.Located.address(l), name: sectionName(name)}, l)
	lock.Line = l.number
	a.waits.section = sectionState{current: lock, recursion: 1, garbled: a.waits.section.doubted}
	lock.Garbled = a.waits.section.garbled
	a.sawMode(model.UserMode)
	return true
}

// sectionName drops a zero offset, and the "+address" that stands for no symbol.
func sectionName(name string) string {
	if name == "" || name[0] == '+' {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, "+0x0"), "+0")
}

// sectionField is a field that says who holds the section and how many wait.
//
//	LockCount          2
//	OwningThread       = 0x00002b94
type sectionField struct {
	Name     string `parser:"( @('LockCount' | 'RecursionCount' | 'OwningThread' | 'LockSemaphore') '='?"`
	Negative bool   `parser:"@'-'?"`
	Value    num    `parser:"@@"`
	Woken    bool   `parser:"| @'WaiterWoken' '='? ('No' | 'Yes')"`
	Free     bool   `parser:"| 'LockCount'? @'NOT' 'LOCKED' )"`
	Remark   tail   `parser:"@@?"`
}

func (g *sectionField) apply(a *assembler, l *line) bool {
	s := &a.waiting().section
	if !a.in(sectionBlock) || s.current == nil {
		return false
	}
	lock, value := s.current, g.Value.decimal(l)
	if bytes.ContainsAny(g.Value.bytes(l), "abcdefABCDEF") {
		value = g.Value.hex(l)
	}
	if g.Negative {
		value = -value
	}
	switch g.Name {
	case "LockCount":
		s.count, s.countLine = model.Some(int32(value)), l.number
	case "RecursionCount":
		s.recursion = int(int32(value))
	case "LockSemaphore":
		if handle := g.Value.address(l); int32(handle) > 0 {
			lock.Handle = handle
		}
	case "OwningThread":
		owner := g.Value.hex(l)
		if s.garbled = s.garbled || owner>>32 != 0; owner != 0 {
			addOwner(lock, userParty(model.ID(owner), l))
		}
	}
	if s.decoded = s.decoded || g.Woken; g.Free {
		s.count, s.countLine = model.Some[int32](-1), l.number
	}
	s.settle()
	return true
}

// settle works out the waiters from the fields so far, which come in any order.
func (s *sectionState) settle() {
	lock := s.current
	if s.count.Known {
		recursion := s.recursion
		if s.decoded && s.count.Value >= 0 {
			recursion = 1
		}
		lock.SetSectionCount(s.count.Value, recursion, s.countLine)
	}
	if lock.Garbled = lock.Garbled || s.garbled; s.count.Value == -1 {
		lock.Owners = nil
	}
}

// sectionOwnerView is what !cs -o adds: the owner's number, and then its stack.
//
//	OwningThread DbgId = ~1s
//	OwningThread Stack =
type sectionOwnerView struct {
	Number quantity `parser:"'OwningThread' ('DbgId' '=' '~' @@ | 'Stack' '=')"`
}

func (g *sectionOwnerView) apply(a *assembler, l *line) bool {
	lock := a.waiting().section.current
	switch {
	case !a.in(sectionBlock) || lock == nil || len(lock.Owners) == 0:
		return a.in(sectionBlock)
	case g.Number.ok():
		addOwner(lock, a.livingThread(model.ThreadRef{TID: lock.Owners[0].TID, Number: model.Some(g.Number.count(l))}, l))
	default:
		a.expectStack(model.NativeTrace, a.stop.AddThread(lock.Owners[0].ThreadRef, l.number))
	}
	return true
}

// sectionDetail is a line that the model has no use for. DebugInfo can come first,
// and the total last.
type sectionDetail struct {
	Opens bool `parser:"( @('DebugInfo' '=')"`
	Total bool `parser:"| @('Scanned' Num 'critical' 'sections')"`
	Other bool `parser:"| @('EntryCount' | 'ContentionCount' | 'SpinCount' | 'Stack' 'trace' 'for' | 'LOCKED' | '**'? 'Locked' EOF) )"`
	Rest  tail `parser:"@@?"`
}

func (g *sectionDetail) apply(a *assembler, _ *line) bool {
	switch {
	case g.Opens:
		a.enter(sectionBlock)
	case g.Total:
		a.leave()
		return true
	}
	return a.in(sectionBlock)
}

// sectionDoubt precedes something that is not a critical section, such as a 32-bit
// one read by the 64-bit extension.
//
//	DebugInfo for CritSec at 00403370 does not point back to the critical section
//	NOT an initialized critical section.
type sectionDoubt struct {
	Rest tail `parser:"('DebugInfo' 'for' 'CritSec' | 'NOT' 'an' 'initialized' | 'Probably' 'NOT' 'an') @@"`
}

func (*sectionDoubt) apply(a *assembler, _ *line) bool {
	a.enter(sectionBlock)
	a.waiting().section = sectionState{doubted: true}
	return true
}

// mexSectionRow is a row of !mex.cs.
//
//	app!g_Lock 00007ff605dd5af8 00007ffa0f9d3220 Locked 1 No 10b8 - Warning!!! ThreadID is not valid for the current process.
type mexSectionRow struct {
	Name    symbol `parser:"@@?"`
	Address column `parser:"@@ Num 'Locked'"`
	Waiting num    `parser:"@@ ('No' | 'Yes')"`
	Owner   num    `parser:"@@"`
	Gone    bool   `parser:"@('-' 'Warning' '!!' 'ThreadID' 'is' 'not' 'valid')?"`
	Rest    tail   `parser:"@@?"`
}

func (g *mexSectionRow) apply(a *assembler, l *line) bool {
	a.leave()
	lock := a.lock(lockKey{kind: model.CriticalSection, address: g.Address.address(l), name: sectionName(g.Name.text(l))}, l)
	if !lock.Waiting.Known {
		lock.Waiting, lock.WaitingLine = model.Some(g.Waiting.count(l)), l.number
	}
	if owner := userParty(g.Owner.id(l), l); owner.TID != 0 {
		owner.Gone = g.Gone
		addOwner(lock, owner)
	}
	return true
}

// mexSectionNote is what MEX says of a frame that enters a critical section.
//
//	Critical Section: app!g_Lock Owning Thread ID: 0x1a2c
type mexSectionNote struct {
	Address addr    `parser:"'Critical' 'Section' ':' @@?"`
	Name    []piece `parser:"((?! 'Owning') @@)*"`
	Owner   num     `parser:"'Owning' 'Thread' 'ID'? ':' @@"`
	Rest    tail    `parser:"@@?"`
}

func (g *mexSectionNote) apply(a *assembler, l *line) bool {
	t := a.mex.current
	if !a.in(mexThreadBlock) || t == nil {
		return false
	}
	lock := a.lock(lockKey{kind: model.CriticalSection, address: g.Address.address(l), name: sectionName(join(l, g.Name))}, l)
	if owner := g.Owner.hex(l); owner>>32 != 0 {
		addOwner(lock, kernelParty(model.Address(owner), l))
	} else if owner != 0 {
		addOwner(lock, userParty(model.ID(owner), l))
	}
	a.addWaiter(lock, model.Party{ThreadRef: t.ThreadRef, Line: l.number})
	return true
}
