package parser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// bugcheckState follows the forms in which a bugcheck spans lines.
type bugcheckState struct {
	// heading is a line such as "NAME (9f)" that only "Arg1:" can show to be a bugcheck.
	heading *model.Bugcheck
	// codeLine is the last line that gave the code, or zero when that code was no crash.
	codeLine model.Line
	// verifier is set when the heading and its arguments are those of Application Verifier.
	verifier *model.VerifierStop
}

func bugcheckGrammars() []*grammar {
	return []*grammar{form[bugcheckLine](), form[bugcheckArguments](), form[bugcheckHeading](), form[bugcheckArgument]()}
}

// bugcheckLine gives the code, and in some forms the arguments.
//
//	BugCheck D1, {28, 2, 0, fffff880012f3a10}
//	Bugcheck code 0000009F
//	Bugcheck: D1 (FFFF9B08ED297010, 2, 0, FFFFF8027D7612D0)
//	*** Fatal System Error: 0x000000d1
//	BUGCHECK_CODE:  3b
type bugcheckLine struct {
	Field bool  `parser:"( 'BugCheck' | 'Bugcheck' ('code' | ':') | 'BugCheckCode' | '**' ('Fatal' 'System' 'Error' | 'STOP') ':' | 'Unknown' 'bugcheck' 'code' '(' | @'BUGCHECK_CODE' ':' )"`
	Code  num   `parser:"@@ ')'? ','?"`
	Args  []num `parser:"(('{' | '(') @@ (',' @@)* ('}' | ')')?)?"`
}

func (g *bugcheckLine) apply(a *assembler, l *line) bool {
	if g.Field {
		a.enterAnalysis(l)
	} else {
		a.enterFault()
	}
	a.setBugcheck(model.Bugcheck{Line: l.number, Code: g.Code.code(l)}, l)
	a.setArguments(g.Args, l)
	return true
}

// setBugcheck records a code. Another code means that someone pasted the next dump.
func (a *assembler) setBugcheck(b model.Bugcheck, l *line) {
	a.crash.bugcheck = bugcheckState{}
	// A live kernel has code 0, and "!analyze -show" explains any code that it is given.
	if c, _ := a.command("!analyze"); b.Code == 0 || slices.Contains(c.Args, "-show") {
		return
	}
	if known := a.target.Crash.Bugcheck; known != nil && known.Kind() != b.Kind() {
		a.nextDump(l)
	}
	a.sawMode(model.KernelMode)
	if a.target.Crash.Bugcheck == nil {
		a.target.Crash.Bugcheck = &b
	} else if b.Name != "" {
		a.target.Crash.Bugcheck.Name = b.Name
	}
	a.crash.bugcheck.codeLine = b.Line
}

// nextDump starts a target in the middle of a block, for output that has no banner.
func (a *assembler) nextDump(l *line) {
	analyzing, session := a.in(analysisBlock), a.session
	a.newTarget(l)
	a.session.commands, a.session.thread = session.commands, session.thread
	if a.enterFault(); analyzing {
		a.enterAnalysis(l)
	}
}

func (a *assembler) setArguments(args []num, l *line) {
	for i, arg := range args[:min(len(args), 4)] {
		a.setArgument(i, arg, "", l)
	}
}

func (a *assembler) setArgument(i int, arg num, note string, l *line) {
	b, codeLine := a.target.Crash.Bugcheck, a.crash.bugcheck.codeLine
	if codeLine == 0 {
		return
	}
	// Some forms extend the sign of a 32-bit argument, so only the low halves compare.
	value := arg.hex(l)
	if known := b.Args[i]; known.Known && uint32(known.Value) != uint32(value) {
		next := model.Bugcheck{Line: codeLine, Code: b.Code, Name: b.Name}
		for before := range i {
			next.Args[before], next.ArgLines[before] = b.Args[before], codeLine
		}
		a.nextDump(l)
		a.setBugcheck(next, l)
		b = a.target.Crash.Bugcheck
	}
	if !b.Args[i].Known || note != "" {
		b.Args[i], b.ArgLines[i], b.ArgNotes[i] = model.Some(value), l.number, note
	}
	if len(bytes.TrimPrefix(arg.bytes(l), []byte("0x"))) > 8 {
		a.sawAddress(false)
	}
}

// bugcheckArguments follows the code in .bugcheck and in a live kernel's last words.
//
//	Arguments 00000000`00000003 ffffcf07`04d3caf0 ffffcd04`6bb4f010 ffffcf07`0dec88a0
//	(0x00000028,0x00000002,0x00000000,0xF7A1C3D4)
type bugcheckArguments struct {
	Args []num `parser:"'Arguments' @@ @@ @@ @@ | '(' @@ ',' @@ ',' @@ ',' @@ ')'"`
}

func (g *bugcheckArguments) apply(a *assembler, l *line) bool {
	if a.inFault() {
		a.setArguments(g.Args, l)
	}
	return a.inFault()
}

// bugcheckHeading starts !analyze's account of a bugcheck, or of a verifier stop.
//
//	DRIVER_POWER_STATE_FAILURE (9f)
type bugcheckHeading struct {
	Name word `parser:"@@"`
	Code num  `parser:"'(' @@ ')'"`
}

func (g *bugcheckHeading) apply(a *assembler, l *line) bool {
	name := g.Name.text(l)
	if !strings.Contains(name, "_") || name != strings.ToUpper(name) {
		return false
	}
	if stop, ok := strings.CutPrefix(name, "APPLICATION_VERIFIER_"); ok {
		a.enterAnalysis(l)
		a.crash.bugcheck = bugcheckState{verifier: a.addVerifierStop(g.Code.code(l), strings.ReplaceAll(strings.ToLower(stop), "_", " "), l)}
		return true
	}
	b := model.Bugcheck{Line: l.number, Code: g.Code.code(l), Name: name}
	if listed := knowledge.BugcheckName(b.Kind()); listed == "" || !strings.HasPrefix(name, listed) {
		// Codes get renamed, but only a kernel's log is taken at its word for that.
		if listed == "" || a.target.Mode == model.KernelMode {
			a.crash.bugcheck.heading = &b
		}
		return false
	}
	a.enterAnalysis(l)
	a.setBugcheck(b, l)
	return true
}

// bugcheckArgument is one argument, from !analyze or dumpchk.
//
//	Arg1: 0000000000000003, A device object has been blocking an Irp for too long a time
//	BUGCHECK_P1: 3
type bugcheckArgument struct {
	Name  string `parser:"@('Arg1' | 'Arg2' | 'Arg3' | 'Arg4' | 'BUGCHECK_P1' | 'BUGCHECK_P2' | 'BUGCHECK_P3' | 'BUGCHECK_P4' | 'BugCheckParameter1' | 'BugCheckParameter2' | 'BugCheckParameter3' | 'BugCheckParameter4') ':'?"`
	Value num    `parser:"@@ ','?"`
	Note  tail   `parser:"@@?"`
}

func (g *bugcheckArgument) apply(a *assembler, l *line) bool {
	if heading := a.crash.bugcheck.heading; heading != nil && g.Name == "Arg1" && a.target.Mode != model.UserMode {
		a.enterAnalysis(l)
		a.setBugcheck(*heading, l)
	}
	if stop := a.crash.bugcheck.verifier; stop != nil && a.in(analysisBlock) {
		addVerifierArgument(stop, g.Value.hex(l), g.Note.text(l))
	} else if a.inFault() {
		a.setArgument(int(g.Name[len(g.Name)-1]-'1'), g.Value, g.Note.text(l), l)
	}
	return a.inFault()
}
