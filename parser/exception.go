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
	if !g.Rest.ok() && (!g.Thread.TID.ok() || bytes.Contains(l.text, []byte("Exit "))) {
		return false // "Exit process 0:1434, code c0000005" is no exception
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

// recordHeading comes from .exptr and .jdinfo.
//
//	----- Exception record at 00000000`0012f9b0:
type recordHeading struct {
	Context bool `parser:"'--' ('Exception' | @'Context') 'record' 'at'"`
	Address num  `parser:"@@ ':'?"`
}

func (g *recordHeading) apply(a *assembler, l *line) bool {
	a.enterFault()
	if g.Context {
		a.expectContext(model.RecordContext, g.Address.address(l))
	} else {
		a.crash.exception.record = g.Address.address(l)
	}
	return true
}

// exceptionAddress starts an exception record.
//
//	ExceptionAddress: 00007ff66d771101 (app!main+0x0000000000000101)
type exceptionAddress struct {
	Address num  `parser:"'ExceptionAddress' ':' @@"`
	Site    tail `parser:"('(' @@)?"`
}

func (g *exceptionAddress) apply(a *assembler, l *line) bool {
	a.enterFault()
	start := model.Exception{Address: model.Some(g.Address.address(l)), AddressLine: l.number}
	if text := bytes.TrimSuffix(g.Site.bytes(l), []byte(")")); len(text) > 0 {
		start.Site = a.site(text)
	}
	a.sawAddress(g.Address.narrow(l))
	a.crash.exception.start = start
	return true
}

// exceptionCode is the second line of a record.
//
//	ExceptionCode: c0000005 (Access violation)
type exceptionCode struct {
	Code num  `parser:"'ExceptionCode' ':' @@"`
	Name tail `parser:"@@?"`
}

func (g *exceptionCode) apply(a *assembler, l *line) bool {
	a.enterFault()
	s := &a.crash.exception
	e := s.start
	e.Code, e.Record, e.Event = g.Code.code(l), s.record, true
	if c, ok := a.command(".exr", ".exptr"); ok && !slices.Contains(c.Args, "-1") {
		if e.Record == 0 {
			e.Record, _ = a.addressIn(c)
		}
		if e.Event = e.Record == allOnes || e.Record == allOnes>>32; e.Event {
			e.Record = 0
		}
	}
	known := a.exceptionHere(func(known *model.Exception) bool {
		return known.Code == e.Code && (known.Address == e.Address || known.Event && e.Event && known != s.described)
	})
	if known == nil {
		known = a.addException(e, l)
	} else if e.Address.Known {
		known.Address, known.Site, known.AddressLine = e.Address, e.Site, e.AddressLine
	}
	if known.Event = known.Event || e.Event; known.Record == 0 {
		known.Record = e.Record
	}
	if known.Context == nil && e.Address.Value != 0 {
		known.Context = lastMatch(a.target.Crash.Contexts, func(c *model.Context) bool { return c.Stop == a.stop && c.IP() == e.Address })
	}
	if !known.Event && known.Thread == (model.ThreadRef{}) {
		known.Thread = a.session.thread
	}
	*s = exceptionState{event: s.event, current: known, described: known}
	return true
}

const allOnes = ^model.Address(0)

// exceptionParameter is a line of a record. Subcode repeats the first parameter of a
// fast fail, and also follows the event's line.
//
//	Parameter[1]: 0000000000000014
//	Subcode: 0x7 FAST_FAIL_FATAL_APP_EXIT
type exceptionParameter struct {
	Index num  `parser:"( 'Parameter' '[' @@ ']' | 'Subcode' ) ':'"`
	Value num  `parser:"@@"`
	Name  tail `parser:"@@?"`
}

func (g *exceptionParameter) apply(a *assembler, l *line) bool {
	e := a.crash.exception.current
	if !g.Index.ok() {
		e = a.exceptionHere(func(*model.Exception) bool { return true })
	}
	if e == nil || !a.inFault() {
		return false
	}
	addParameter(e, g.Index.count(l), g.Value.hex(l), l.number)
	return true
}

// addParameter records the next parameter, and what it says of an access violation.
func addParameter(e *model.Exception, index int, value uint64, at model.Line) {
	const accessViolation, inPageError = 0xc0000005, 0xc0000006
	if index != len(e.Parameters) {
		return
	}
	if e.Parameters = append(e.Parameters, value); index == 0 {
		e.ParametersLine = at
	}
	if index == 1 && (e.Code == accessViolation || e.Code == inPageError) {
		e.Access = map[uint64]model.Access{0: model.ReadAccess, 1: model.WriteAccess, 8: model.ExecuteAccess}[e.Parameters[0]]
		e.Touched, e.TouchedLine = model.Some(model.Address(value)), at
	}
}

// attemptLine ends the record of an access violation.
//
//	Attempt to write to address 0000000000000000
type attemptLine struct {
	Access  string `parser:"'Attempt' 'to' @('read' | 'write' | 'execute') ('from' | 'to' | 'non-executable') 'address'"`
	Address num    `parser:"@@"`
}

func (g *attemptLine) apply(a *assembler, l *line) bool {
	e := a.crash.exception.current
	if e == nil || !a.inFault() {
		// The rest of the record was cut.
		a.enterFault()
		const accessViolation = 0xc0000005
		if e = a.exceptionHere(func(e *model.Exception) bool { return e.Code == accessViolation }); e == nil {
			e = a.addException(model.Exception{Code: accessViolation, Event: true}, l)
		}
	}
	e.Access, e.Touched, e.TouchedLine = model.Access(g.Access), model.Some(g.Address.address(l)), l.number
	return true
}

// recordDetail is a line of a record that adds nothing.
//
//	ExceptionFlags: 00000000
type recordDetail struct {
	Value num `parser:"('ExceptionFlags' | 'NumberParameters') ':' @@"`
}

func (*recordDetail) apply(a *assembler, _ *line) bool { return a.inFault() }
