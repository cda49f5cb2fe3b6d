package parser

import (
	"regexp"
	"strings"
	"sync"

	"github.com/dumpscan/dumpscan/model"
)

// modLoadLine is printed when a live process maps an image.
//
//	ModLoad: 00007fff`a38f0000 00007fff`a39b4000   C:\WINDOWS\System32\KERNEL32.DLL
type modLoadLine struct {
	Start num  `parser:"'ModLoad' ':' @@"`
	End   num  `parser:"@@"`
	File  tail `parser:"@@"`
}

func (g *modLoadLine) apply(a *assembler, l *line) bool {
	a.sawMode(model.UserMode)
	a.sawAddress(g.Start.narrow(l))
	a.addModuleFile(model.FromEvents, g.File.text(l), g.Start.address(l), g.End.address(l), l.number)
	return true
}

// pebModuleRow is a module in !peb. A month such as "Dec" looks like a number.
//
//	7ffb1bcb0000 9b64aa6f Aug 12 01:55:11 2052 C:\Windows\SYSTEM32\ntdll.dll
type pebModuleRow struct {
	Base  num  `parser:"@@"`
	Stamp num  `parser:"@@"`
	File  tail `parser:"(Word | Num) Num Num ':' Num ':' Num Num @@"`
}

func (g *pebModuleRow) apply(a *assembler, l *line) bool {
	a.leave()
	m := a.addModuleFile(model.FromLoader, g.File.text(l), g.Base.address(l), 0, l.number)
	m.Timestamp = model.Some(uint32(g.Stamp.hex(l)))
	return true
}

// eachModuleRow is a row of !for_each_module without a command.
//
//	00: 0000000076e20000  0000000076f3f000   kernel32 C:\Windows\System32\kernel32.dll   kernel32.dll
type eachModuleRow struct {
	Start column `parser:"Num ':' @@"`
	End   column `parser:"@@"`
	Name  word   `parser:"@@"`
	Files tail   `parser:"@@?"`
}

var firstFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^.*?\.[A-Za-z]{2,4}(?:\s|$)`) })

func (g *eachModuleRow) apply(a *assembler, l *line) bool {
	if g.End.address(l) <= g.Start.address(l) {
		return false
	}
	a.leave()
	a.modules.unloaded = false
	m := a.addModule(model.FromLM, g.Name.text(l), g.Start.address(l), g.End.address(l), l.number)
	setPath(m, strings.TrimSpace(firstFile().FindString(g.Files.text(l))), l.number)
	return true
}

// dllsRow starts a module in !dlls. Its base is on the next line.
//
//	0x00091f38: E:\WINDOWS\System32\ntdll.dll
type dllsRow struct {
	Entry prefixed `parser:"@@ ':'"`
	File  tail     `parser:"(?= Path) @@"`
}

func (g *dllsRow) apply(a *assembler, l *line) bool {
	a.enter(dllsBlock)
	a.modules.path, a.modules.line = g.File.text(l), l.number
	return true
}

// dllsBase follows a dllsRow.
//
//	Base   0x77f60000  EntryPoint  0x00000000  Size        0x00097000
type dllsBase struct {
	Base num  `parser:"'Base' @@ 'EntryPoint' Num"`
	Size num  `parser:"'Size' @@"`
	Rest tail `parser:"@@?"`
}

func (g *dllsBase) apply(a *assembler, l *line) bool {
	if a.in(dllsBlock) {
		start := g.Base.address(l)
		a.addModuleFile(model.FromLoader, a.modules.path, start, start+g.Size.address(l), a.modules.line)
	}
	return a.in(dllsBlock)
}

// moduleInfoHeader starts !lmi.
//
//	Loaded Module Info: [winspool]
type moduleInfoHeader struct {
	Argument tail `parser:"'Loaded' 'Module' 'Info' ':' @@"`
}

func (*moduleInfoHeader) apply(a *assembler, l *line) bool {
	a.enter(moduleInfoBlock)
	a.modules.current, a.modules.name, a.modules.line = nil, "", l.number
	return true
}

// moduleInfoField is a line of !lmi that the model keeps.
//
//	Base Address: 000007fef8cb0000
//	Age: 1, Pdb: C:\src\x64\Release\winspool.pdb
type moduleInfoField struct {
	Label string `parser:"(@('Module' | 'CheckSum' | 'Size') | 'Base' @'Address' | 'Image' @'Name' | 'Time' @'Stamp' | 'Age' ':' Num ',' @'Pdb') ':'"`
	Value tail   `parser:"@@"`
}

func (g *moduleInfoField) apply(a *assembler, l *line) bool {
	if !a.in(moduleInfoBlock) {
		return false
	}
	s, number := &a.modules, readNumber(g.Value.bytes(l), 16)
	switch m := s.current; {
	case g.Label == "Module":
		s.name = g.Value.text(l)
	case g.Label == "Address" && s.name != "":
		a.addModule("", s.name, model.Address(number), 0, s.line)
	case m == nil:
	case g.Label == "Name" && m.Path == "" && !inSymbolStore(g.Value.text(l)):
		setPath(m, g.Value.text(l), l.number)
	case g.Label == "Stamp":
		m.Timestamp = model.Some(uint32(number))
	case g.Label == "CheckSum":
		m.Checksum, m.ChecksumLine = model.Some(uint32(number)), l.number
	case g.Label == "Size" && m.End == 0:
		m.End = m.Start + model.Address(number)
	case g.Label == "Pdb":
		m.PDB, m.PDBLine = g.Value.text(l), l.number
	}
	return true
}
