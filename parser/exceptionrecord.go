package parser

import (
	"bytes"
	"slices"

	"github.com/dumpscan/dumpscan/model"
)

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
	} else if len(a.session.commands) == 0 && e.Record == 0 {
		e.Record = a.recordAmongHits(e)
		e.Event = e.Record == 0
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
