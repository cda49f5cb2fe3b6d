package parser

import (
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// The lines that check images and symbols speak for themselves and also stand inside
// !analyze, so they leave the block around them as it is.
func imageCheckGrammars() []*grammar {
	return []*grammar{form[patchRow](), form[patchBytes](), form[imageCheckTotal](), form[imageCheckFailure](), form[imageHeaderLine](), form[wrongSymbols]()}
}

// imageCheck returns the latest check of the module, if its total is still to come.
func (a *assembler) imageCheck(module string, l *line) *model.ImageCheck {
	s := &a.inspect
	if s.check == nil || s.check.Differences.Known || s.check.NoImage || model.ModuleKey(s.check.Module) != model.ModuleKey(module) {
		s.check = &model.ImageCheck{Line: l.number, Module: module}
		a.target.Inspected.ImageChecks = append(a.target.Inspected.ImageChecks, s.check)
	}
	return s.check
}

// patchRow is a run of changed bytes, or a single one.
//
//	bf920e48-bf920e5f  24 bytes - win32k!HFDBASIS32::vHalveStepSize (+0x08)
//	fffff80002e8a1b3 - nt!KiTrap+13
type patchRow struct {
	Start column `parser:"@@"`
	Size  num    `parser:"('-' Num @@ 'bytes')? '-'"`
	Site  symbol `parser:"@@"`
}

func (g *patchRow) apply(a *assembler, l *line) bool {
	text, _, _ := strings.Cut(g.Site.text(l), " (+")
	site := a.site([]byte(strings.TrimSpace(text)))
	if site.Module == "" {
		return false
	}
	a.inspect.patch = &model.Patch{Line: l.number, Address: g.Start.address(l), Size: max(1, g.Size.count(l)), Site: site}
	if check := a.imageCheck(site.Module, l); len(check.Patches) < maxInspected {
		check.Patches = append(check.Patches, a.inspect.patch)
	}
	return true
}

// patchBytes follows a patchRow with the file's bytes, and then those in memory.
//
//	[ 4c 8b d1 b8 55:e9 0b 26 f1 e2 ]
type patchBytes struct {
	Expected []short `parser:"'[' @@+ ':'"`
	Actual   []short `parser:"@@+ ']'"`
}

func (g *patchBytes) apply(a *assembler, l *line) bool {
	patch := a.inspect.patch
	if patch == nil || len(g.Expected) != len(g.Actual) {
		return false
	}
	for i := range g.Expected {
		patch.Expected, patch.Actual = append(patch.Expected, byte(g.Expected[i].hex(l))), append(patch.Actual, byte(g.Actual[i].hex(l)))
	}
	patch.BytesLine, a.inspect.patch = l.number, nil
	return true
}

// imageCheckTotal ends the check of one module.
//
//	31 errors : !win32k (bf920e40-bf920e5f)
//	Number of different bytes for win32k: 31
type imageCheckTotal struct {
	Count     short `parser:"( @@ ('errors' | 'error') ':' '!'?"`
	Module    piece `parser:"@@ ('(' Num ('-' Num)? ')')?"`
	OldModule piece `parser:"| 'Number' 'of' 'different' 'bytes' 'for' @@ ':'"`
	OldCount  short `parser:"@@ )"`
}

func (g *imageCheckTotal) apply(a *assembler, l *line) bool {
	// The name is the command's expression, which can be a symbol or an address.
	module, _, _ := strings.Cut(g.Module.text(l)+g.OldModule.text(l), "!")
	if open := a.inspect.check; open != nil && !open.Differences.Known && !open.NoImage {
		module = open.Module
	} else if address, ok := parseAddress(module); ok && len(module) >= wideDigits {
		if m := a.target.ModuleAt(address); m != nil {
			module = m.Name
		}
	}
	check := a.imageCheck(module, l)
	check.Line, check.Differences = l.number, model.Some(g.Count.count(l)+g.OldCount.count(l))
	return true
}

// imageCheckFailure says that there was nothing to compare with.
//
//	Error for winspool: Could not find image file for the module. Make sure binaries are included in the symbol path.
type imageCheckFailure struct {
	Module piece `parser:"'Error' 'for' '!'? @@ ':' 'Could' 'not' 'find' 'image'"`
	Rest   tail  `parser:"@@?"`
}

func (g *imageCheckFailure) apply(a *assembler, l *line) bool {
	a.imageCheck(g.Module.text(l), l).NoImage = true
	return true
}

// imageHeaderLine is a line of !dh that tells on the module given to it.
//
//	cv           49        e2c0     cac0 Format: RSDS, guid, 1, C:\src\x64\Release\winspool.pdb
//	Execute Read Write
type imageHeaderLine struct {
	PDB      tail `parser:"'cv' Num Num Num 'Format' ':' Word ',' Word ',' Num ',' @@"`
	Writable bool `parser:"| 'Execute' 'Read' @'Write'"`
}

func (g *imageHeaderLine) apply(a *assembler, l *line) bool {
	c, _ := a.command("!dh")
	if len(c.Args) == 0 {
		return false
	}
	m := a.target.Module(c.Args[len(c.Args)-1])
	if address, ok := a.addressIn(c); ok && m == nil {
		m = a.target.ModuleAt(address)
	}
	switch {
	case m == nil:
	case g.Writable:
		m.WritableCodeLine = l.number
	default:
		m.PDB, m.PDBLine = g.PDB.text(l), l.number
	}
	return true
}

// wrongSymbols says that the symbols of the system's core module did not load.
//
//	***** Kernel symbols are WRONG. Please fix symbols to do analysis.
//	NT symbols are incorrect, please fix symbols
type wrongSymbols struct {
	User bool `parser:"'**'? ('Kernel' | 'NT' | @'OS') 'symbols' 'are' ('WRONG' | 'incorrect')"`
	Rest tail `parser:"@@?"`
}

func (g *wrongSymbols) apply(a *assembler, l *line) bool {
	warning := model.SymbolWarning{Line: l.number, Module: "nt", State: model.SymbolsNone}
	if g.User && a.target.Mode != model.KernelMode {
		warning.Module = "ntdll"
	}
	a.target.SymbolWarnings = append(a.target.SymbolWarnings, warning)
	return true
}
