package parser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// contextState follows a display of registers and of the instruction after them.
type contextState struct {
	// current is the display that is still short of its instruction, or nil.
	current *model.Context
	// next is what a heading has said of the next display, or nil.
	next *model.Context
	// label is the last "mod!function+0x12:" line. It may equally head disassembly.
	label     []byte
	labelLine model.Line
	// code is the last instruction whose memory operand's value may be on the next line.
	code fragment
}

func contextGrammars() []*grammar {
	return []*grammar{form[registerRow](), form[registerDetail](), form[trapNotice](), form[codeLabel](), form[instructionLine](), form[wrappedOperand]()}
}

func (a *assembler) expectContext(source model.ContextSource, record model.Address) {
	a.crash.context = contextState{next: &model.Context{Source: source, Record: record}}
}

// contextCommands print a context other than the live one.
var contextCommands = map[string]model.ContextSource{
	".ecxr": model.ExceptionContext, ".excr": model.ExceptionContext, ".jdinfo": model.ExceptionContext, "!crash": model.ExceptionContext,
	".cxr": model.RecordContext, ".exptr": model.RecordContext, ".trap": model.TrapContext, ".tss": model.TrapContext, ".frame": model.FrameContext,
}

// openContext returns the display that this line belongs to, starting one if need be.
func (a *assembler) openContext(l *line) *model.Context {
	s, crash := &a.crash.context, &a.target.Crash
	if s.current != nil && a.inFault() {
		return s.current
	}
	c := s.next
	if c == nil || !a.inFault() {
		c = &model.Context{}
		for _, command := range a.session.commands {
			if source, ok := contextCommands[command.Name]; ok {
				c.Source = source
				c.Record, _ = a.addressIn(command)
			}
		}
	}
	if !a.in(faultBlock) {
		a.enterFault()
	}
	c.Line, c.Stop, c.Thread = l.number, a.stop, a.session.thread
	// Stepping prints a display at every instruction.
	if last := len(crash.Contexts) - 1; last >= 0 && crash.Contexts[last].Stop != a.stop && !showsFault(crash.Contexts[last]) {
		crash.Contexts = crash.Contexts[:last]
	}
	crash.Contexts = append(crash.Contexts, c)
	s.current, s.next, a.crash.exception.bare = c, nil, false
	return c
}

// showsFault reports whether the instruction looks like one that raised an exception.
func showsFault(c *model.Context) bool {
	i := c.Instruction
	return i != nil && (i.Unreadable || slices.Contains([]string{"???", "int", "brk", "ud2", "div", "idiv"}, i.Mnemonic))
}

type registerValue struct {
	Name  string `parser:"@('rax' | 'rbx' | 'rcx' | 'rdx' | 'rsi' | 'rdi' | 'rip' | 'rsp' | 'rbp' | 'r8' | 'r9' | 'r10' | 'r11' | 'r12' | 'r13' | 'r14' | 'r15' | 'eax' | 'ebx' | 'ecx' | 'edx' | 'esi' | 'edi' | 'eip' | 'esp' | 'ebp' | 'x0' | 'x1' | 'x2' | 'x3' | 'x4' | 'x5' | 'x6' | 'x7' | 'x8' | 'x9' | 'x10' | 'x11' | 'x12' | 'x13' | 'x14' | 'x15' | 'x16' | 'x17' | 'x18' | 'x19' | 'x20' | 'x21' | 'x22' | 'x23' | 'x24' | 'x25' | 'x26' | 'x27' | 'x28' | 'fp' | 'lr' | 'sp' | 'pc')"`
	Value num    `parser:"'=' @@"`
}

// registerRow is a row of r, for x86, x64 or ARM64.
//
//	eip=6a22629c esp=0012facc ebp=0012faf0 iopl=0         nv up ei pl zr na po nc
type registerRow struct {
	Registers []registerValue `parser:"@@+"`
	Flags     tail            `parser:"(('iopl' | 'psr' | 'cpsr') @@)?"`
}

func (g *registerRow) apply(a *assembler, l *line) bool {
	first := g.Registers[0]
	if c := a.crash.context.current; c != nil {
		if _, again := c.Register(first.Name); again {
			a.crash.context.current = nil
		}
	}
	c := a.openContext(l)
	for _, r := range g.Registers {
		c.Registers = append(c.Registers, model.Register{Line: l.number, Name: r.Name, Value: r.Value.hex(l)})
	}
	if first.Name == "x0" && !a.session.archStated {
		a.target.Arch = model.ARM64
	} else if len(g.Registers) > 1 {
		a.sawAddress(first.Name[0] == 'e')
	}
	return true
}

// registerDetail is a row of flags or segment registers.
//
//	cs=0033  ss=002b  ds=002b  es=002b  fs=0053  gs=002b             efl=00010246
type registerDetail struct {
	Rest tail `parser:"(('iopl' | 'cs') '=' | 'Some' 'register' 'values') @@"`
}

func (*registerDetail) apply(a *assembler, _ *line) bool { return a.inFault() }

// trapNotice stands above the registers of a trap frame.
//
//	NOTE: The trap frame does not contain all registers.
//	ErrCode = 00000002
type trapNotice struct {
	Rest tail `parser:"('NOTE' ':' 'The' 'trap' 'frame' | 'ErrCode' '=') @@"`
}

func (*trapNotice) apply(a *assembler, _ *line) bool {
	if a.crash.context.next == nil || !a.inFault() {
		record, _ := a.argumentOf(".trap")
		a.expectContext(model.TrapContext, record)
	}
	a.enterFault()
	return true
}

// codeLabel names the instruction that follows.
//
//	app!main+0x101:
type codeLabel struct {
	Site symbol `parser:"@@"`
	Rest tail   `parser:"@@?"`
}

func (g *codeLabel) apply(a *assembler, l *line) bool {
	text, isLabel := bytes.CutSuffix(l.text, []byte(":"))
	if !isLabel {
		return a.takeFieldSite(l)
	}
	// The label is kept even where the line is left to the grammars of disassembly,
	// as only the next line can tell which of the two it heads.
	s := &a.crash.context
	s.label, s.labelLine = append(s.label[:0], text...), l.number
	return a.awaitsInstruction()
}

// awaitsInstruction reports whether a line of code here is the current instruction.
func (a *assembler) awaitsInstruction() bool {
	s := &a.crash
	if a.inFault() && (s.context.current != nil || s.context.next != nil) {
		return true
	}
	if e := s.exception.event; a.in(faultBlock) && e != nil && e.Stop == a.stop && len(a.session.commands) == 0 {
		last := lastMatch(a.target.Crash.Contexts, func(*model.Context) bool { return true })
		return last == nil || last.Line < e.Line
	}
	return a.ran(".ecxr", ".excr", ".cxr", ".trap", "r") && !a.ran("u", "ub", "uf") && !a.stack.open
}

// memoryOperand is the address that an instruction uses, and what is there.
//
//	ds:002b:00000014=????????
type memoryOperand struct {
	Segment    string `parser:"@('ds' | 'ss' | 'es' | 'cs' | 'fs' | 'gs') ':' (Num ':')?"`
	Address    num    `parser:"@@ '='"`
	Unreadable bool   `parser:"(@'??' | Num)?"`
}

// instructionLine is the current instruction. It has the form of any line of
// disassembly, unless it shows the value of a memory operand.
//
//	00007ff6`6d771101 c7032a000000    mov     dword ptr [rbx],2Ah ds:00000000`00000000=????????
//	001b:00000000 ??              ???
type instructionLine struct {
	Address  column          `parser:"(Num ':')? @@"`
	Unknown  bool            `parser:"( @'??' '??'"`
	Mnemonic word            `parser:"| Num @@"`
	Operands []piece         `parser:"((?! ('ds' | 'ss' | 'es' | 'cs' | 'fs' | 'gs') ':' Num (':' Num)? '=') @@)*"`
	Memory   []memoryOperand `parser:"@@*"`
	Rest     tail            `parser:"@@? )"`
}

func (g *instructionLine) apply(a *assembler, l *line) bool {
	s := &a.crash.context
	labelled := s.labelLine != 0 && a.gap <= 1 && l.number-s.labelLine <= 2
	if len(g.Memory) == 0 && bytes.IndexByte(l.text, '[') >= 0 {
		s.code = fragment{append(s.code.text[:0], l.text...), l.number}
	}
	if len(g.Memory) == 0 && !a.awaitsInstruction() && !(g.Unknown && labelled && !a.ran("u", "ub", "uf")) {
		return false
	}
	afterEvent := a.in(faultBlock) && len(a.session.commands) == 0
	c := a.openContext(l)
	c.Instruction = &model.Instruction{Line: l.number, Address: g.Address.address(l), Mnemonic: a.intern(g.Mnemonic.bytes(l)), Operands: join(l, g.Operands)}
	if g.Unknown {
		c.Instruction.Mnemonic = "???"
	}
	setMemory(c.Instruction, g.Memory, l)
	if s.labelLine > c.Line || labelled {
		c.Site, c.SiteLine = a.site(s.label), s.labelLine
	}
	a.sawAddress(g.Address.narrow(l))
	s.current, s.labelLine = nil, 0
	a.giveContext(c, afterEvent)
	return true
}

func setMemory(i *model.Instruction, operands []memoryOperand, l *line) {
	for _, m := range operands {
		// The debugger leaves the base of fs and gs out of the address.
		if m.Segment != "fs" && m.Segment != "gs" && !i.Unreadable {
			i.Memory, i.Unreadable = model.Some(m.Address.address(l)), m.Unreadable
		}
	}
}

// wrappedOperand is what was wrapped off the current instruction.
//
//	ds:00000000`0000002b=????????
type wrappedOperand struct {
	Memory []memoryOperand `parser:"@@+"`
}

func (g *wrappedOperand) apply(a *assembler, l *line) bool {
	code := a.crash.context.code
	if code.number == 0 || l.number-code.number > 2 {
		return false
	}
	a.crash.context.code.number = 0
	if all := a.target.Crash.Contexts; len(all) > 0 {
		if c := all[len(all)-1]; c.Instruction != nil && c.Instruction.Line == code.number {
			setMemory(c.Instruction, g.Memory, l)
			a.giveContext(c, false)
			return true
		}
	}
	return a.reread(slices.Concat(code.text, []byte(" "), l.text), code.number)
}

// giveContext joins registers to the exception that they belong to. Under a dump's
// banner they are wherever the thread had got to, which is often the error reporter.
func (a *assembler) giveContext(c *model.Context, afterEvent bool) {
	if c.Source == model.LiveContext && c.Site != nil && (strings.HasSuffix(c.Site.Function, "TerminateProcess") || c.Site.Function == "KiFastSystemCallRet") {
		a.outliveFirstChances() // this is the display at the process's exit
	}
	e := a.exceptionHere(func(e *model.Exception) bool {
		switch {
		case e.Address.Known:
			return e.Address == c.IP()
		case c.Source == model.LiveContext:
			return e.Event && (afterEvent && e.Chance != "" || showsFault(c))
		}
		return e.Event && c.Source == model.ExceptionContext
	})
	if e != nil && !e.Event && e.Record != 0 && c.Source == model.LiveContext && len(a.session.commands) == 0 {
		c.Source = model.RecordContext // the registers saved with a record that was dug out
	}
	if e == nil || e.Context != nil && len(e.Context.Registers) >= len(c.Registers) {
		return
	}
	if e.Context = c; !e.Address.Known {
		e.Address, e.Site, e.AddressLine = c.IP(), c.Site, c.Instruction.Line
	}
}
