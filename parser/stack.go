package parser

import (
	"bytes"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

var stackBlock = &block{name: "k"}

func stackGrammars() []*grammar {
	return []*grammar{form[frameRow](), form[stackHeader](), form[unwindWarning](), form[savedContextNotice](), form[recordedFrameRow]()}
}

// stackHeader names the columns of k and its variants.
//
//	# Child-SP          RetAddr           : Args to Child       : Call Site
//	ChildEBP RetAddr
//	# Call Site
type stackHeader struct {
	NamesOnly bool `parser:"'#'? 'Arch'? 'Memory'? ( @'Call' 'Site' EOF"`
	Rest      tail `parser:"| (('Child-SP' | 'ChildEBP' | 'FramePtr') ('RetAddr' | 'Return') | 'RetAddr') @@? )"`
}

func (g *stackHeader) apply(a *assembler, l *line) bool {
	switch {
	case a.in(managedStackBlock) && !a.stack.open:
		a.startStack(l, headed) // CLR 2 heads !clrstack with the native columns
	case g.NamesOnly:
		a.startNativeStack(l, sitesOnly)
		a.stack.trace.NamesOnly = true
	default:
		a.startNativeStack(l, headed)
	}
	return true
}

// frameRow is a frame in any form of k, of STACK_TEXT, or of MEX's stacks.
//
//	0012f224 22ec6772 app!Menu::Select+0x4
//	00 ffffd48f`77af9970 fffff800`60da1d3d : 00000000`c85c00f0 ... 00000000`00000000 : vendor+0x1981
//	04 (Inline Function) --------`--------     nt!KiExpireTimerTable+0x9d
//	01 ntdll!LdrpInitializeProcess
type frameRow struct {
	// Numbers holds the frame number, and kf's size of the frame. Emulated code adds its architecture.
	Numbers []short  `parser:"@@* ('ARM64EC' | 'ARM64' | 'AMD64' | 'CHPE' | 'x86')?"`
	Inline  bool     `parser:"@('(' 'Inline' 'Function'? ')')? ('--' | '\u0060')*"`
	Columns []column `parser:"(@@ '.'?)* '..'?"`
	Args    []column `parser:"(':' (@@ | '--' | '\u0060' | '..')* ':')?"`
	Symbol  symbol   `parser:"( @@"`
	Raw     prefixed `parser:"| @@ )"`
	Rest    tail     `parser:"@@?"`
}

func (g *frameRow) apply(a *assembler, l *line) bool {
	b := &a.stack
	columns, args := g.Columns, g.Args
	if len(args) == 0 && len(columns) > 2 {
		columns, args = columns[:2], columns[2:]
	}
	if !b.open && !g.startsStack(a, l) || b.open && !g.continuesStack(b, l) {
		return false
	}
	f := frame{line: l.number}
	if g.Raw.ok() {
		f.site = a.site(g.Raw.bytes(l))
	} else {
		f.site = a.frameSite(g.Symbol, l)
	}
	// Only a row without a frame number can start with kf's size.
	numbered := len(g.Numbers) > 0 && (!b.open || len(b.frames) == 0 || b.numbered)
	number := 0
	if numbered {
		number = int(g.Numbers[0].hex(l))
	}
	switch {
	case !b.open:
		a.startNativeStack(l, bare)
	case len(b.frames) == 0:
	case numbered && number <= b.number, !numbered && b.trace.EndsAtZero && b.trace.Kind == model.NativeTrace:
		a.startNativeStack(l, bare)
	case numbered && number > b.number+1:
		b.trace.Elided = true
	}
	if len(b.frames) == 0 {
		b.numbered, b.columns = numbered, len(g.Columns)
		b.trace.Elided = b.trace.Elided || number > 0
	}
	b.number = number
	if len(columns) > 0 {
		f.stackPointer, f.returnAddress = g.addresses(l, columns, b.style == bare)
		b.trace.EndsAtZero = len(columns)+len(args) > 1 && isZero(columns[len(columns)-1].bytes(l))
		b.trace.Narrow = len(columns[0].bytes(l)) <= 8
	}
	for i, arg := range args[:min(len(args), len(f.args))] {
		f.args[i], b.hasArgs = arg.address(l), true
	}
	a.addFrame(f)
	b.inArguments = l.text[len(l.text)-1] == '('
	if g.Symbol.ok() && a.in(mexThreadBlock) {
		a.readFrameNote(g.Symbol.onward(l), l)
	}
	return true
}

func (g *frameRow) addresses(l *line, columns []column, wanted bool) (stackPointer, returnAddress model.Address) {
	if !wanted || len(columns) != 2 {
		return 0, 0
	}
	return columns[0].address(l), columns[1].address(l)
}

func isZero(number []byte) bool {
	for i := len(number) - 1; i >= 0; i-- {
		if number[i] != '0' && number[i] != '`' {
			return false
		}
	}
	return true
}

// rowCommands print rows of addresses and symbols that are not frames.
var rowCommands = []string{"dps", "dds", "dqs", "dpp", "dpa", "dpu", "ddp", "dda", "ddu", "dqp", "dqa", "dqu", "kd", "dc", "s", "x", ".frame", "!dumpstack", "!eestack"}

// startsStack reports whether the row can start a stack that has no header.
func (g *frameRow) startsStack(a *assembler, l *line) bool {
	switch {
	case a.in(foreignBlock), a.ran(rowCommands...) && !a.ran("k") && !a.stack.expected:
		return false
	case len(g.Columns) > 1 || len(g.Args) > 0 || g.Inline:
		// Without a symbol it takes a frame's full width, or a reason to expect one.
		return g.Symbol.ok() || !g.Rest.ok() || a.stack.expected
	case len(g.Columns) == 1:
		return a.stack.expected && len(g.Numbers) == 0 && !a.in(threadBlock)
	}
	c, _ := a.command("k")
	return g.Symbol.ok() && strings.Contains(c.Typed, "c") && l.text[len(l.text)-1] != ':'
}

// continuesStack reports whether a row with few columns belongs to the open stack.
func (g *frameRow) continuesStack(b *stackBuilder, l *line) bool {
	if len(g.Columns) > 1 || len(g.Args) > 0 || g.Inline {
		return true
	}
	// A label such as "mod!fn+0x1c:" heads disassembly.
	return (b.style == sitesOnly || b.style == bare && b.columns == len(g.Columns)) && l.text[len(l.text)-1] != ':' && (g.Symbol.ok() || !g.Rest.ok())
}

// recordedFrameRow is a frame of a trace that !heap or !htrace recorded.
//
//	00007ffbf6ad1575: ntdll!RtlpLogHeapFailure+0x45
//	0x77f5b4c2: ntdll!NtCreateEvent+0x0000000c
//	7c94b244 ntdll!RtlAllocateHeapSlowly+0x00000044
type recordedFrameRow struct {
	Colon  bool     `parser:"Num @':'?"`
	Symbol symbol   `parser:"( @@"`
	Raw    prefixed `parser:"| '+' @@ )"`
}

func (g *recordedFrameRow) apply(a *assembler, l *line) bool {
	b := &a.stack
	if b.open && b.trace.Kind != model.RecordedTrace || !b.open && !g.Colon && !a.ran("!heap", "!htrace", "!avrf", "!verifier") {
		return false
	}
	if !b.open {
		if !b.expected || b.kind != model.RecordedTrace {
			a.expectStack(model.RecordedTrace)
		}
		a.startStack(l, headed)
	} else if a.gap > 0 && len(b.frames) > 0 {
		a.expectStack(model.RecordedTrace) // a heading stood between two traces
		a.startStack(l, headed)
	}
	text := g.Symbol.onward(l)
	if g.Raw.ok() {
		text = g.Raw.bytes(l)
	}
	a.addFrame(frame{site: a.site(text), line: l.number})
	return true
}

// unwindWarning stands before the frames that the debugger had to guess.
//
//	WARNING: Stack unwind information not available. Following frames may be wrong.
type unwindWarning struct {
	Rest tail `parser:"'WARNING' ':' ('Stack' ('unwind' | 'pointer') | 'Frame' 'IP') @@"`
}

func (*unwindWarning) apply(a *assembler, l *line) bool {
	b := &a.stack
	if !b.open {
		a.startNativeStack(l, headed)
	}
	if !b.trace.Doubtful.Known {
		b.trace.Doubtful = model.Some(int32(len(b.frames)))
	}
	return true
}

// savedContextNotice says that the stack which follows is not from the live registers.
//
//	*** Stack trace for last set context - .thread/.cxr resets it
type savedContextNotice struct {
	Rest tail `parser:"'**' 'Stack' 'trace' 'for' 'last' 'set' 'context' @@?"`
}

func (*savedContextNotice) apply(a *assembler, _ *line) bool {
	// After .thread, the saved context is simply where that thread is.
	s := &a.session
	s.savedContext = s.savedContext || s.chosen.Address == 0
	return true
}

// continueFrame takes a line that no grammar does as more of the last frame: one
// of kP's arguments, or the wrapped end of its call site.
func (a *assembler) continueFrame(l *line) bool {
	b := &a.stack
	if !b.open || len(b.frames) == 0 || a.gap > 0 && !b.inArguments {
		return false
	}
	last := &b.frames[len(b.frames)-1]
	site, text := *last.site, string(l.text)
	switch closing := strings.LastIndex(text, ")+0x"); {
	case b.inArguments && closing < 0:
		b.inArguments = !strings.HasSuffix(text, ")") && !strings.Contains(text, ") [")
		return true
	case b.inArguments:
		b.inArguments, text = false, site.Name()+text[closing+1:]
	case site.Helper != "" && site.Function == "" && isMethod(l.text):
		method := *a.site(l.text)
		method.Helper = site.Helper
		last.site = a.sites.intern(method)
		return true
	case site.Source != "":
		return false
	case b.trace.Kind == model.ManagedTrace && continuesArguments(text):
		return true
	case site.Helper != "":
		return false
	case text[0] == '[' || strings.HasPrefix(text, "(FPO") || strings.HasPrefix(text, "(CONV") || strings.HasPrefix(text, "(TrapFrame"):
		text = site.String() + " " + text
	case site.Offset.Known && len(l.spans) == 1 && len(text) < 5 && skip(l.text, 0, isHexChar) == len(text),
		!site.Offset.Known && site.Module != "" && bytes.Contains(l.text, []byte("+0x")) && !bytes.Contains(l.text, []byte("!")):
		text = site.String() + text
	default:
		return false
	}
	last.site = a.site([]byte(text))
	return true
}

// continuesArguments reports whether text is the wrapped rest of a method's argument types.
func continuesArguments(text string) bool {
	types, _, closed := strings.Cut(text, ")")
	return !strings.ContainsAny(types, "(:") && (closed || strings.HasSuffix(types, ","))
}
