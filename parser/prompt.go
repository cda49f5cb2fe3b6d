package parser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// sessionState is what the prompts and commands say of the debugger's context.
type sessionState struct {
	// commands holds those typed at the last prompt.
	commands []model.Command
	// thread is the thread that the commands apply to.
	thread model.ThreadRef
	// chosen is the thread that .thread or setthread selected, which prompts do not show.
	chosen    model.ThreadRef
	processor int
	// onProcessor holds the thread that runs on each processor.
	onProcessor map[int]*model.Thread
	// process is the kernel debugger's process context.
	process *model.Process
	// savedContext is set after .ecxr, .cxr or .trap.
	savedContext bool
	// x86 is set while the prompt shows a WOW64 process's 32-bit side.
	x86 bool
	// running is set from a resuming command until the next prompt.
	running bool
	// resumeLater is set when a command's output comes before the resume, as in "k;g".
	resumeLater bool
	// stacks counts the stacks printed since the prompt.
	stacks int

	prompted, modeStated, archStated bool
}

func (s *sessionState) forgetContext() {
	s.thread, s.chosen, s.onProcessor, s.process = model.ThreadRef{}, model.ThreadRef{}, nil, nil
	s.savedContext, s.resumeLater = false, false
}

func promptGrammars() []*grammar {
	return []*grammar{form[kernelPrompt](), form[userPrompt](), form[bareCommand](), form[stopNotice](), form[contextNotice](), form[machineNotice]()}
}

// kernelPrompt is kd's prompt and what was typed at it.
//
//	kd> k    11: kd> !thread    0: kd:x86> lmu    lkd> !locks
type kernelPrompt struct {
	Processor short `parser:"('||' Num ':')? (Num '.')? (@@? ':')? ('kd' | 'lkd')"`
	Machine   word  `parser:"(':' @@)? '>'"`
	Typed     tail  `parser:"@@?"`
}

func (g *kernelPrompt) apply(a *assembler, l *line) bool {
	a.prompt(l, model.KernelMode, g.Machine.text(l))
	s := &a.session
	if processor := g.Processor.count(l); processor != s.processor {
		s.processor, s.chosen, s.savedContext = processor, model.ThreadRef{}, false
	}
	s.thread = s.chosen
	a.typed(l, g.Typed.bytes(l))
	return true
}

// userPrompt is the user-mode prompt, whose second number is the current thread.
//
//	0:042> k    0:000:x86> lm
type userPrompt struct {
	Thread  short `parser:"('||' Num ':')? Num? ':' @@"`
	Machine word  `parser:"(':' @@)? '>'"`
	Typed   tail  `parser:"@@?"`
}

func (g *userPrompt) apply(a *assembler, l *line) bool {
	if len(g.Thread.bytes(l)) < 3 {
		return false
	}
	a.prompt(l, model.UserMode, g.Machine.text(l))
	a.session.thread = model.ThreadRef{Number: model.Some(g.Thread.count(l))}
	a.typed(l, g.Typed.bytes(l))
	return true
}

func isPrompt(l *line) bool {
	return slices.ContainsFunc(l.shape.readings, func(r typedReading) bool {
		switch r.reading.(type) {
		case *kernelPrompt, *userPrompt:
			return true
		}
		return false
	})
}

// bareCommand is an extension command that lost its prompt, or one at dotnet-dump's "> ".
//
//	!locks    > clrstack -all
type bareCommand struct {
	Extension word `parser:"( '!' @@"`
	SOS       bool `parser:"| @('clrstack' | 'clrthreads' | 'threads' | 'setthread' | 'pstacks' | 'parallelstacks' | 'syncblk' | 'pe' | 'printexception' | 'dumpheap' | 'gcroot' | 'dso' | 'dumpstackobjects' | 'do' | 'dumpobj' | 'dumpasync' | 'threadpool' | 'threadpoolqueue' | 'finalizequeue' | 'eeheap' | 'eeversion' | 'verifyheap' | 'analyzeoom' | 'gchandles' | 'dumpexceptions' | 'modules' | 'lm' | 'clrmodules' | 'timerinfo' | 'ip2md' | 'dumpmt' | 'dumparray' | 'dumpdomain' | 'sosstatus' | 'exit') )"`
	Args      tail `parser:"@@?"`
}

func (g *bareCommand) apply(a *assembler, l *line) bool {
	if g.SOS && !a.marked || !g.SOS && (l.text[1] < 'a' || l.text[1] > 'z') {
		return false
	}
	if a.marked {
		a.quotes--
		a.recognised = true
	}
	a.endCommand(l)
	if !g.SOS {
		a.typed(l, l.text)
		return true
	}
	a.sawMode(model.UserMode)
	a.target.DotnetDump, a.session.thread = true, a.session.chosen
	a.typed(l, append([]byte("!"), l.text...))
	return true
}

// stopNotice says that a running target has stopped without an exception.
//
//	Breakpoint 0 hit
type stopNotice struct {
	Hit bool `parser:"@'Breakpoint' Num 'hit'"`
}

func (*stopNotice) apply(a *assembler, l *line) bool {
	a.event(l)
	a.target.Live = true
	return true
}

// contextNotice answers .thread and .process.
//
//	Implicit thread is now fffffa80`0e372060
type contextNotice struct {
	Process bool `parser:"'Implicit' ('thread' | @'process') 'is' 'now'"`
	Address num  `parser:"@@"`
}

func (g *contextNotice) apply(a *assembler, l *line) bool {
	// A loop such as !for_each_process prints no prompt between one process's output and the next's.
	a.leave()
	a.listing = nil
	s := &a.session
	if g.Process {
		s.process = a.target.AddProcess(g.Address.address(l), l.number)
	} else {
		s.chosen = model.ThreadRef{Address: g.Address.address(l)}
		s.thread, s.savedContext, s.stacks = s.chosen, false, 0
	}
	return true
}

// machineNotice answers .thread /w and .effmach.
//
//	x86 context set
//	Effective machine: x64 (AMD64)
type machineNotice struct {
	Machine tail `parser:"'x86' 'context' 'set' | 'Effective' 'machine' ':' @@"`
}

func (g *machineNotice) apply(a *assembler, l *line) bool {
	a.leave()
	a.session.x86 = len(g.Machine.bytes(l)) == 0 || bytes.HasPrefix(g.Machine.bytes(l), []byte("x86"))
	return true
}

func (a *assembler) prompt(l *line, mode model.Mode, machine string) {
	a.endCommand(l)
	if a.session.modeStated && a.target.Mode != mode {
		a.newTarget(l)
	}
	a.recognised, a.target.Mode = true, mode
	a.session.prompted, a.session.modeStated, a.session.x86 = true, true, machine == "x86"
}

func (a *assembler) endCommand(l *line) {
	a.leave()
	a.records.flush()
	if a.listing != nil {
		a.listing.Closed = true
	}
	if a.session.resumeLater {
		a.newStop(l)
	}
	a.listing, a.elided = nil, false
	a.session.commands, a.session.running, a.session.stacks = nil, false, 0
}

// event notes a line such as an exception's, which ends any output before it and,
// if the target was running, starts a new stop.
func (a *assembler) event(l *line) {
	a.leave()
	if s := &a.session; s.running || s.resumeLater {
		a.newStop(l)
		s.commands, s.running, s.stacks = nil, true, 0
	}
}

// typed takes what follows a prompt.
func (a *assembler) typed(l *line, text []byte) {
	if script, ok := bytes.CutPrefix(text, []byte("cdb: Reading initial command ")); ok {
		text = bytes.Trim(script, "'")
	} else if script, ok := bytes.CutPrefix(text, []byte("kd: Reading initial command ")); ok {
		text = bytes.Trim(script, "'")
	} else if len(text) > 0 && ('A' <= text[0] && text[0] <= 'Z' || '0' <= text[0] && text[0] <= '9' || text[0] == '(') && a.reread(text, l.number) {
		return // output, from a script that does not echo its commands
	}
	s := &a.session
	for _, part := range splitCommands(string(text)) {
		command, thread := parseCommand(part)
		command.Line, command.Thread = l.number, thread
		if thread != (model.ThreadRef{}) && a.target.Mode != model.KernelMode {
			s.thread = thread
		}
		if resumes(command.Name) {
			if s.resumeLater = len(s.commands) > 0; !s.resumeLater {
				a.newStop(l)
				s.running = true
			}
		}
		a.changeContext(command)
		s.commands = append(s.commands, command)
		a.target.Commands = append(a.target.Commands, command)
	}
}

func (a *assembler) changeContext(c model.Command) {
	s := &a.session
	switch c.Name {
	case ".ecxr", ".excr", ".exptr", ".trap", ".tss":
		s.savedContext = true
	case ".cxr":
		s.savedContext = len(c.Args) > 0
	case ".thread", "~s":
		s.savedContext, s.chosen = false, model.ThreadRef{}
		if a.target.Mode == model.KernelMode {
			s.chosen.Address, _ = a.addressIn(c)
			s.thread = s.chosen
		}
	case "!setthread", "!threads":
		// dotnet-dump takes its own number, or after -t an OS id.
		if a.target.DotnetDump && len(c.Args) > 0 {
			last := c.Args[len(c.Args)-1]
			if value := readNumber([]byte(last), 10); len(c.Args) > 1 || strings.HasPrefix(last, "0x") {
				s.chosen = model.ThreadRef{TID: model.ID(value)}
			} else {
				s.chosen = model.ThreadRef{Number: model.Some(int(value))}
			}
		}
	}
}

// command returns the first of the current prompt's commands that has one of the names.
func (a *assembler) command(names ...string) (model.Command, bool) {
	for _, c := range a.session.commands {
		if slices.Contains(names, c.Name) {
			return c, true
		}
	}
	return model.Command{}, false
}

// ran reports whether the output being read follows one of the named commands.
func (a *assembler) ran(names ...string) bool {
	_, ok := a.command(names...)
	return ok
}

// argumentOf returns the address given to one of the named commands.
func (a *assembler) argumentOf(names ...string) (model.Address, bool) {
	c, _ := a.command(names...)
	return a.addressIn(c)
}

func (*assembler) addressIn(c model.Command) (model.Address, bool) {
	for _, arg := range c.Args {
		if address, ok := parseAddress(arg); ok {
			return address, true
		}
	}
	return 0, false
}

// currentThread returns the thread that the current command applies to. Where the
// log does not say which that is, it is one with no identity.
func (a *assembler) currentThread(l *line) *model.Thread {
	s := &a.session
	if s.thread != (model.ThreadRef{}) || a.target.Mode != model.KernelMode || !s.prompted {
		return a.stop.AddThread(s.thread, l.number)
	}
	if s.onProcessor[s.processor] == nil {
		t := a.stop.AddThread(model.ThreadRef{}, l.number)
		t.Processor = model.Some(int16(s.processor))
		a.runsOn(t, s.processor)
	}
	return s.onProcessor[s.processor]
}

func (a *assembler) runsOn(t *model.Thread, processor int) {
	if a.session.onProcessor == nil {
		a.session.onProcessor = map[int]*model.Thread{}
	}
	a.session.onProcessor[processor] = t
}
