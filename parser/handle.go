package parser

import "github.com/dumpscan/dumpscan/model"

// handleState follows one handle of the user-mode !handle.
type handleState struct {
	value model.Address
	line  model.Line
	name  string
}

var handleBlock = &block{name: "!handle", loose: true}

func handleGrammars() []*grammar { return []*grammar{form[handleHeader](), form[handleTarget]()} }

// handleHeader starts a handle.
//
//	Handle 1b0
type handleHeader struct {
	Value num `parser:"'Handle' @@"`
}

func (g *handleHeader) apply(a *assembler, l *line) bool {
	a.enter(handleBlock)
	a.waiting().handle = handleState{value: g.Value.address(l), line: l.number}
	return true
}

// handleTarget is what the flag f adds of a mutex, a thread or a process. Only a
// process's id is decimal.
//
//	Name         	\Sessions\1\BaseNamedObjects\Spool
//	Mutant Owner aa8.3ff8
//	Thread Id   aa8.3268
//	Process Id  5844
type handleTarget struct {
	Name    tail `parser:"'Name' (?= Path) @@"`
	Mutex   bool `parser:"| (@'Mutant' 'Owner' | 'Thread' 'Id')"`
	PID     num  `parser:"@@"`
	TID     num  `parser:"'.' @@"`
	Process num  `parser:"| 'Process' 'Id' @@"`
}

func (g *handleTarget) apply(a *assembler, l *line) bool {
	s, waits := &a.waiting().handle, &a.stop.Waits
	switch {
	case !a.in(handleBlock):
		return false
	case g.Name.ok():
		s.name = g.Name.text(l)
		if most := &a.target.Memory.MostOpened; most.Handles.Line > s.line {
			most.Name, most.NameLine = s.name, l.number
		}
	case g.Process.ok():
		waits.Handles = append(waits.Handles, &model.Handle{Line: l.number, Value: s.value, PID: model.ID(g.Process.count(l))})
	case g.TID.id(l) == 0:
	case g.Mutex:
		lock, owner := a.lock(lockKey{kind: model.Mutex, handle: s.value}, l), userParty(g.TID.id(l), l)
		lock.Line, lock.Name, owner.PID = s.line, s.name, g.PID.id(l)
		addOwner(lock, owner)
	default:
		waits.Handles = append(waits.Handles, &model.Handle{Line: l.number, Value: s.value, PID: g.PID.id(l), TID: g.TID.id(l)})
	}
	return true
}
