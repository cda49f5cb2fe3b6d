package parser

import (
	"bytes"
	"slices"

	"github.com/dumpscan/dumpscan/model"
)

// exceptionState follows events and exception records.
type exceptionState struct {
	// event is the latest event line's exception, and bare is set until something else is said of it.
	event *model.Exception
	bare  bool
	// start holds the lines of a record that come before its code.
	start model.Exception
	// current is the exception whose record is being read.
	current *model.Exception
	// described is the last exception whose record was printed.
	described *model.Exception
	// record is the address that a heading gave for the next record.
	record model.Address
}

func exceptionGrammars() []*grammar {
	return []*grammar{
		form[exceptionEvent](), form[signalEvent](), form[oldLastEvent](), form[eventRemark](), form[recordHeading](),
		form[exceptionAddress](), form[exceptionCode](), form[exceptionParameter](), form[attemptLine](), form[recordDetail](),
	}
}

// eventThread names the process and thread of an event.
//
//	(13c0.16f0):    Last event: 13c0.16f0:
type eventThread struct {
	Last bool `parser:"( '(' | @'Last' 'event' ':' )"`
	TID  num  `parser:"Num '.' @@ ')'? ':'"`
}

// exceptionEvent announces an exception. The longer descriptions are spelt out so
// that the lexer does not take them for prose.
//
//	(13c0.16f0): Access violation - code c0000005 (first chance)
//	Last event: 1434.1040: Stack overflow - code c00000fd (!!! second chance !!!)
//	Break instruction exception - code 80000003 (first/second chance not available)
type exceptionEvent struct {
	Thread eventThread `parser:"( @@ | 'Access' | 'Break' | 'Unknown' | 'Invalid' | 'Integer' | 'Illegal' | 'Stack' | 'Security' | 'Single' | 'Assertion' | 'CLR' | 'WOW64' | 'Guard' | 'In-page' | Num '++' )"`
	Code   num         `parser:"('check' 'failure' 'or' 'stack' 'buffer' 'overrun' | 'Windows' 'Runtime' | 'exception' | ~'code')* 'code' @@"`
	Chance string      `parser:"( '(' '!!'? ( @('first' | 'second') 'chance' | 'first' '/' 'second' )"`
	Rest   tail        `parser:"@@? )?"`
}

func (g *exceptionEvent) apply(a *assembler, l *line) bool {
	if !g.Rest.ok() && !g.Thread.TID.ok() {
		return false
	}
	if !g.Rest.ok() && bytes.Contains(l.text, []byte("Exit ")) {
		a.outliveFirstChances() // "Exit process 0:1434, code 0" is no exception
		return true
	}
	e := model.Exception{Code: g.Code.code(l), Chance: model.Chance(g.Chance), Thread: model.ThreadRef{TID: g.Thread.TID.id(l)}}
	if g.Thread.Last {
		a.addLastEvent(e, l)
	} else {
		a.addEvent(e, l)
	}
	return true
}

// signalEvent is the event of a Linux core dump.
//
//	(56a5.56a5): Signal SIGSEGV (Segmentation fault) code SEGV_MAPERR (Address not mapped to object) at 0x7f184817b00c
type signalEvent struct {
	Thread eventThread `parser:"@@"`
	Signal word        `parser:"'Signal' @@"`
	Rest   tail        `parser:"@@?"`
}

func (g *signalEvent) apply(a *assembler, l *line) bool {
	e := model.Exception{Signal: g.Signal.text(l), Thread: model.ThreadRef{TID: g.Thread.TID.id(l)}}
	if _, address, found := bytes.Cut(g.Rest.bytes(l), []byte(") at ")); found && (e.Signal == "SIGSEGV" || e.Signal == "SIGBUS") {
		e.Touched, e.TouchedLine = model.Some(model.Address(readNumber(address, 16))), l.number
	}
	a.addLastEvent(e, l)
	return true
}

// oldLastEvent is .lastevent in the oldest debuggers.
//
//	Last event: Exception C00000FD, second chance
type oldLastEvent struct {
	Code   num    `parser:"'Last' 'event' ':' 'Exception' @@"`
	Chance string `parser:"(',' @('first' | 'second') 'chance')?"`
}

func (g *oldLastEvent) apply(a *assembler, l *line) bool {
	a.addLastEvent(model.Exception{Code: g.Code.code(l), Chance: model.Chance(g.Chance)}, l)
	return true
}

// addEvent adds an exception at the moment when the debugger reports it.
func (a *assembler) addEvent(e model.Exception, l *line) {
	s := &a.crash.exception
	previous := s.event
	if previous == nil || previous.Stop != a.stop || previous.Chance == "" || e.Chance == "" {
		previous = nil
	}
	switch {
	case previous != nil && s.bare && a.in(faultBlock) && previous.Chance == model.FirstChance:
		// The debugger only printed that one and went on. There can be millions.
		if previous.Code == e.Code && e.Chance == model.FirstChance {
			previous.Repeats++
			return
		}
		previous.Resumed = true
	case previous != nil && !a.session.running:
		a.newStop(l) // the command that resumed it is not in the log
	default:
		a.event(l)
	}
	if e.Thread.TID != 0 {
		a.sawMode(model.UserMode)
	}
	a.enter(faultBlock)
	a.crash.context = contextState{}
	e.Event = true
	s.event, s.bare = a.addException(e, l), true
}

// outliveFirstChances notes that the target ran on to its end after this stop's events.
func (a *assembler) outliveFirstChances() {
	for _, e := range slices.Backward(a.target.Crash.Exceptions) {
		if e.Stop != a.stop || e.Resumed {
			break
		}
		e.Resumed = e.Chance == model.FirstChance
	}
}

// noteReplay takes the breakpoint at which a time travel trace stands for a live session's.
// It is printed like the one that is stored in a dump.
func (a *assembler) noteReplay() {
	const breakpoint = 0x80000003
	if e := a.crash.exception.event; e != nil && e.Code == breakpoint && e.Chance == "" {
		e.Chance = model.FirstChance
	}
}

// addLastEvent adds an exception that the log may have shown already.
func (a *assembler) addLastEvent(e model.Exception, l *line) {
	a.enter(faultBlock)
	known := a.exceptionHere(func(known *model.Exception) bool {
		return known.Event && known.Code == e.Code && known.Signal == e.Signal
	})
	if e.Event = true; known == nil {
		known = a.addException(e, l)
	} else if known.Thread.TID == 0 {
		known.Thread.TID = e.Thread.TID
	}
	if e.Chance != "" {
		known.Chance = e.Chance
	}
	a.crash.exception.event, a.crash.exception.bare = known, false
}

func (a *assembler) addException(e model.Exception, l *line) *model.Exception {
	e.Line, e.Stop = l.number, a.stop
	a.target.Crash.Exceptions = append(a.target.Crash.Exceptions, &e)
	return &e
}

// maxLookBack bounds the search for a fact that the log has printed before.
const maxLookBack = 64

func lastMatch[T any](facts []*T, test func(*T) bool) *T {
	for _, fact := range slices.Backward(facts[max(0, len(facts)-maxLookBack):]) {
		if test(fact) {
			return fact
		}
	}
	return nil
}

// exceptionHere returns the latest exception of this stop that passes the test, or nil.
func (a *assembler) exceptionHere(test func(*model.Exception) bool) *model.Exception {
	return lastMatch(a.target.Crash.Exceptions, func(e *model.Exception) bool { return e.Stop == a.stop && !e.Resumed && test(e) })
}

// eventRemark is what the debugger says around an event.
//
//	First chance exceptions are reported before any exception handling.
type eventRemark struct {
	Stopped bool `parser:"( @('First' 'chance' 'exceptions' | 'This' 'exception' 'may') | 'debugger' 'time' ':' | 'The' 'stored' 'exception' | 'This' 'dump' 'file' 'has' 'an' 'exception' | 'For' 'analysis' 'of' 'this' )"`
	Rest    tail `parser:"@@"`
}

func (g *eventRemark) apply(a *assembler, _ *line) bool {
	a.crash.exception.bare = a.crash.exception.bare && !g.Stopped
	return true
}
