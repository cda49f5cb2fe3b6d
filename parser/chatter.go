package parser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

func chatterGrammars() []*grammar {
	return []*grammar{form[symbolComplaint](), form[chatter](), form[interruption](), form[elision]()}
}

// decorationGrammars come after all others, which may give such lines a meaning.
func decorationGrammars() []*grammar {
	return []*grammar{form[rule]()}
}

// symbolComplaint says that a module has no symbols, or only its exports.
//
//	*** ERROR: Module load completed but symbols could not be loaded for vendor.sys
//	*** ERROR: Symbol file could not be found.  Defaulted to export symbols for ntdll.dll -
type symbolComplaint struct {
	Exports bool `parser:"'**' 'ERROR' ':' ('Module' 'load' 'completed' 'but' 'symbols' 'could' 'not' Num 'loaded' | @'Symbol' 'file' 'could' 'not' Num 'found' '.' 'Defaulted' 'to' 'export' 'symbols') 'for'"`
	File    tail `parser:"@@"`
}

func (g *symbolComplaint) apply(a *assembler, l *line) bool {
	warning := model.SymbolWarning{Line: l.number, Module: a.intern(bytes.TrimRight(g.File.bytes(l), " -")), State: model.SymbolsNone}
	if g.Exports {
		warning.State = model.SymbolsExports
	}
	a.target.SymbolWarnings = append(a.target.SymbolWarnings, warning)
	return true
}

// chatter is the debugger talking about itself.
//
//	*** WARNING: Unable to verify checksum for app.exe
//	SYMSRV:  BYINDEX: 0x2C
type chatter struct {
	// Noisy is set for the symbol loader, whose messages go on over further lines.
	Noisy bool `parser:"( @('SYMSRV' | 'DBGHELP' | 'DBGENG' | 'CLRDLL') ':'"`
	Other bool `parser:"| @( '**' ('WARNING' | 'ERROR') ':' | ('KD' | 'KDTARGET') ':' | 'NatVis' 'script' | 'JavaScript' 'script' | 'Unable' 'to' ('load' 'image' | Num 'module' | 'read' 'dynamic' 'function') | ('GetUlongFromAddress' | 'GetUlongPtrFromAddress' | 'GetPointerFromAddress' | 'GetContextState') | 'Failed' 'to' 'get' 'VadRoot' | 'Missing' 'image' 'name' | 'Loading' ('Kernel' | 'User' | 'Wow64' | 'unloaded') | 'Browse' ('full' | 'all') | 'Unable' 'to' 'get' 'context' | 'Invalid' 'Thread' '(' | 'Thread' 'at' 'address' Num 'is' 'invalid' | ('Opened' | 'Closing' 'open') 'log' 'file' | 'quit' ':' | 'Resetting' 'default' 'scope' )"`
	// Replay is set for a position in a time travel trace.
	Replay bool `parser:"| @('Time' 'Travel' 'Position') )"`
	Rest   tail `parser:"@@?"`
}

func (g *chatter) apply(a *assembler, _ *line) bool {
	if g.Replay {
		a.noteReplay()
	}
	a.strays.excused = 0
	if g.Noisy {
		a.strays.excused = maxNoisyLines
	}
	return true
}

// maxNoisyLines is how many lines can follow the first of one message from the symbol loader.
const maxNoisyLines = 4

// interruption is a line that the debugger broke into. The rest of it follows the warnings.
//
//	010fed8c 02fe088a *** WARNING: Unable to verify checksum for app.exe
type interruption struct {
	// Second is the warning's second token.
	Second piece `parser:"(~('**' | 'Unable' | 'SYMSRV' | 'DBGHELP'))+ ('**' (?= 'WARNING' | 'ERROR') @@ ':' | 'Unable' @@ 'load' 'image' | ('SYMSRV' | 'DBGHELP') (?= ':') @@)"`
	Rest   tail  `parser:"@@"`
}

func (g *interruption) apply(a *assembler, l *line) bool {
	warning := slot{g.Second.position - 1}
	if start := warning.before(l); len(bytes.Trim(start, ".")) > 0 {
		a.interrupt(start, l.number)
	}
	a.reread(warning.onward(l), l.number)
	return true
}

// elision is an editor's mark for removed lines.
//
//	...    [...]    . . .    <snip>    <Output Snipped>    ...[12 more threads]
type elision struct {
	Dots  bool    `parser:"( @(('..' | '.' '.') ('.' | '..')* EOF | ('[' | '(' | '<') '..')"`
	Words []piece `parser:"| ('..' | '--' | '[' | '(' | '<' | '<<')+ (?= Word | Num) @@+ )"`
	Rest  tail    `parser:"@@?"`
}

var elisionWords = []string{"snip", "omit", "truncat", "skip", "removed", "elided", "cut", "more", "trimmed"}

func (g *elision) apply(a *assembler, l *line) bool {
	if !g.Dots && (l.shape.technical || !slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(string(l.text)), isNotLetter), isElisionWord)) {
		return false
	}
	const progressDots = 7 // the debugger's own dots, while it loads or scans, run longer
	if bytes.Count(l.text, []byte(".")) >= progressDots && len(bytes.Trim(l.text, ".")) == 0 {
		return true
	}
	a.elided = true
	if a.listing != nil {
		a.listing.Elided = true
	}
	a.stack.trace.Elided = a.stack.open
	return true
}

func isNotLetter(r rune) bool { return r < 'a' || r > 'z' }

func isElisionWord(word string) bool {
	return slices.ContainsFunc(elisionWords, func(stem string) bool { return strings.HasPrefix(word, stem) })
}

// rule is a line of dashes, stars or the like.
type rule struct {
	Marks bool `parser:"@Punct+"`
}

func (*rule) apply(*assembler, *line) bool { return true }
