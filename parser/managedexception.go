package parser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// Both are loose, as a message can run over any number of lines.
var (
	printExceptionBlock = &block{name: "!pe", loose: true}
	lastWordsBlock      = &block{name: "unhandled exception", loose: true}
)

func managedExceptionGrammars() []*grammar {
	return []*grammar{form[exceptionObject](), form[exceptionField](), form[innerException](), form[nestedHeading](), form[lastWords](), form[lastWordsFrame]()}
}

// exceptionObject starts !pe, unless the paste starts at the type.
//
//	Exception object: 0000027c4a620078
//	Exception type:   System.IO.IOException
type exceptionObject struct {
	Object num  `parser:"'Exception' ( 'object' ':' @@"`
	Type   tail `parser:"| 'type' ':' @@ )"`
}

func (g *exceptionObject) apply(a *assembler, l *line) bool {
	s := &a.crash
	if g.Object.ok() || !a.in(printExceptionBlock) || s.managed.Line != 0 {
		nested := s.nested && a.in(printExceptionBlock)
		_, asked := a.argumentOf("!pe", "!printexception")
		a.enter(printExceptionBlock)
		s.managed, s.nested = &model.ManagedException{Object: g.Object.address(l), Nested: nested, Asked: asked && !nested}, false
		if g.Object.ok() {
			a.sawAddress(g.Object.narrow(l))
			return true
		}
	}
	s.managed.Line, s.managed.Type = l.number, g.Type.text(l)
	s.managed = a.addManaged(s.managed)
	return true
}

// addManaged returns the exception that e is another view of, or else adds e.
func (a *assembler) addManaged(e *model.ManagedException) *model.ManagedException {
	a.sawMode(model.UserMode)
	if e.Stop = a.stop; !a.listsAllThreads() && !e.Asked {
		e.Thread = a.session.thread
	}
	var same *model.ManagedException
	lastMatch(a.target.Crash.Managed, func(outer *model.ManagedException) bool {
		for known := outer; known != nil && outer.Stop == a.stop && same == nil; known = known.Inner {
			if known.Type == e.Type && (known.Object == e.Object || known == outer && (known.Object == 0 || e.Object == 0)) {
				same = known
			}
		}
		return same != nil
	})
	if same == nil {
		a.target.Crash.Managed = append(a.target.Crash.Managed, e)
		return e
	}
	if same.MessageLine == 0 {
		same.Line = e.Line
	}
	same.Object, same.Asked, same.Unhandled = max(same.Object, e.Object), same.Asked && e.Asked, same.Unhandled || e.Unhandled
	return same
}

// exceptionField is a later line of !pe.
//
//	Message:          Access to the path is denied.
//	StackTrace (generated):
//	HResult: 80070005
type exceptionField struct {
	Name  string `parser:"@('Message' | 'StackTrace' | 'StackTraceString' | 'RemoteStackTraceString' | 'HResult') ('(' 'generated' ')')? ':'"`
	Value tail   `parser:"@@?"`
}

func (g *exceptionField) apply(a *assembler, l *line) bool {
	if !a.in(printExceptionBlock) {
		return false
	}
	a.endStack()
	a.stack.expected = false
	switch e := a.crash.managed; g.Name {
	case "Message":
		if text := g.Value.text(l); text != "<none>" {
			e.Message, e.MessageLine = text, l.number
		}
	case "StackTrace":
		a.expectRecorded(&e.Trace)
	case "HResult":
		e.HResult = model.Some(model.Code(g.Value.hex(l)))
	}
	return true
}

// innerException points to the exception that this one wraps.
//
//	InnerException:   System.Net.WebException, Use !PrintException 0000027c4a61f2c8 to see more.
type innerException struct {
	Type   []piece `parser:"'InnerException' ':' ( '<' 'none' '>' | ((?! ',' ('Use' | 'use')) @@)+"`
	Object num     `parser:"(',' ('Use' | 'use') '!'? ('PrintException' | 'printexception' | 'pe') @@"`
	Rest   tail    `parser:"@@?)? )"`
}

func (g *innerException) apply(a *assembler, l *line) bool {
	if !a.in(printExceptionBlock) {
		return false
	}
	if e := a.crash.managed; len(g.Type) > 0 && e.Inner == nil {
		e.Inner = &model.ManagedException{Line: l.number, Type: join(l, g.Type), Object: g.Object.address(l), Stop: a.stop}
	}
	return true
}

// nestedHeading stands before each earlier exception in !pe -nested.
//
//	Nested exception -------------------------------------------------------------
type nestedHeading struct {
	Nested bool `parser:"( @'Nested' 'exception' | 'There' ('are' 'nested' | 'is' 'no' 'current' 'managed') )"`
	Rest   tail `parser:"@@?"`
}

func (g *nestedHeading) apply(a *assembler, _ *line) bool {
	a.crash.nested = g.Nested
	return !g.Nested || a.in(printExceptionBlock)
}

// lastWords is what the runtime writes to the console before it ends the process.
//
//	Unhandled exception. System.AggregateException: One or more errors occurred.
//	 ---> System.IO.IOException: The pipe is being closed.
type lastWords struct {
	Inner   bool `parser:"( 'Unhandled' ('exception' | 'Exception') ('.' | ':') | @'--' '>' )"`
	Type    word `parser:"@@ ('(' Num ')')?"`
	Message tail `parser:"(':' @@?)?"`
}

func (g *lastWords) apply(a *assembler, l *line) bool {
	if !bytes.Contains(g.Type.bytes(l), []byte(".")) || g.Inner && !a.in(lastWordsBlock) {
		return false
	}
	// The .NET Framework puts the inner exceptions on the same line.
	const maxInner = 16
	parts := strings.SplitN(g.Message.text(l), " ---> ", maxInner)
	e := &model.ManagedException{Line: l.number, Type: g.Type.text(l), Message: parts[0], MessageLine: l.number, Unhandled: !g.Inner}
	for _, part := range slices.Backward(parts[1:]) {
		name, message, _ := strings.Cut(part, ": ")
		e.Inner = &model.ManagedException{Line: l.number, Type: name, Message: message, MessageLine: l.number, Inner: e.Inner}
	}
	if g.Inner {
		a.crash.managed.Inner, a.crash.managed = e, e
		return true
	}
	a.enter(lastWordsBlock)
	a.crash.managed = a.addManaged(e)
	a.expectRecorded(&a.crash.managed.Trace)
	return true
}

// lastWordsFrame is a frame under those words. The innermost exception's come first.
//
//	at Shop.Cart.Total(Int32 id) in C:\src\Cart.cs:line 40
type lastWordsFrame struct {
	Method tail `parser:"'at' @@"`
}

func (g *lastWordsFrame) apply(a *assembler, l *line) bool {
	if !a.in(lastWordsBlock) || !isMethod(g.Method.bytes(l)) || !a.stack.open && !a.stack.expected {
		return false
	}
	if !a.stack.open {
		a.startStack(l, headed)
	}
	method, position, _ := bytes.Cut(g.Method.bytes(l), []byte(" in "))
	site := *a.site(method)
	if source, number, found := bytes.Cut(position, []byte(":line ")); found {
		site.Source, site.SourceLine = string(source), int(int32(readNumber(number, 10)))
	}
	a.addFrame(frame{site: a.sites.intern(site), line: l.number})
	return true
}
