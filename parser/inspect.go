package parser

import (
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// inspectState follows the commands that look at memory by address.
type inspectState struct {
	view view
	// hits finds the search hits by address.
	hits map[model.Address]*model.SearchHit
	// label is the call site that the next instruction stands under.
	label     *model.Site
	labelUsed bool
	// provisional is set while the last instruction kept is only the latest row of ub.
	provisional bool

	region *model.Region
	check  *model.ImageCheck
	patch  *model.Patch
	// stackBase and stackLimit wait for the ClientId of !teb.
	stackBase, stackLimit model.Address
}

// view says how to read the rows of one prompt. Dumps run to millions of rows, so
// it is worked out once.
type view struct {
	prompt                   model.Line
	search, dump, text, code bool
	// hit is the search hit whose address is being dumped, or nil.
	hit *model.SearchHit
}

// maxInspected bounds each list of what was looked at. A search for a common value
// or a script that disassembles everything can print millions of rows.
const maxInspected = 1 << 14

func inspectGrammars() []*grammar {
	return slices.Concat(imageCheckGrammars(), regionGrammars(), []*grammar{
		form[heapSearchLine](), form[bareHitRow](), form[stringRow](), form[disassemblyLabel](), form[instructionRow](), form[memoryRow](), form[nearestSymbolRow](),
	})
}

func (a *assembler) view() *view {
	s, commands := &a.inspect, a.session.commands
	if len(commands) == 0 {
		s.view = view{}
	} else if s.view.prompt != commands[0].Line {
		s.label, s.provisional = nil, false
		s.view = view{
			prompt: commands[0].Line,
			search: slices.ContainsFunc(commands, isSearch),
			dump:   a.ran("db", "dw", "dd", "dc", "dq", "dp"),
			text:   a.ran("du", "da", "dpu", "dpa", "ddu", "dda", "dqu", "dqa"),
			code:   a.ran("u", "ub", "uf"),
		}
		if address, ok := a.argumentOf("dd", "dc", "dq", "dp"); ok {
			s.view.hit = s.hits[address]
		}
	}
	return &s.view
}

// isSearch also finds a search that !for_each_module or !address runs.
func isSearch(c model.Command) bool {
	args := " " + strings.Join(c.Args, " ")
	return c.Name == "s" || strings.HasPrefix(c.Name, "s-") || strings.Contains(args, " s -") || strings.Contains(args, `"s -`)
}

func (a *assembler) addHit(l *line, address model.Address, value uint64) {
	s, all := &a.inspect, &a.target.Inspected
	if s.hits[address] != nil || len(all.Hits) == maxInspected {
		return
	}
	if s.hits == nil {
		s.hits = map[model.Address]*model.SearchHit{}
	}
	hit := &model.SearchHit{Line: l.number, Address: address, Value: model.Code(value)}
	if !a.listsAllThreads() {
		hit.Thread = a.session.thread
	}
	s.hits[address], all.Hits = hit, append(all.Hits, hit)
}

// heapSearchLine is the answer of !heap -x -v. A long one outruns the lexer, which
// costs its last hits.
//
//	Search VM for address range c0000005 - c0000005 : 028690b8 (c0000005), 0301f2a4 (c0000005),
type heapSearchLine struct {
	Hits []heapSearchHit `parser:"'Search' 'VM' 'for' 'address' 'range' Num '-' Num ':' @@*"`
	Rest tail            `parser:"@@?"`
}

type heapSearchHit struct {
	At    num `parser:"@@ '('"`
	Value num `parser:"@@ ')' ','?"`
}

func (g *heapSearchLine) apply(a *assembler, l *line) bool {
	a.leave()
	for _, hit := range g.Hits {
		a.addHit(l, hit.At.address(l), hit.Value.hex(l))
	}
	return true
}

// bareHitRow is a hit of s -[1]d, which leaves the value to the command.
//
//	0x6f17b3c8
type bareHitRow struct {
	At prefixed `parser:"@@"`
}

func (g *bareHitRow) apply(a *assembler, l *line) bool {
	c, ok := a.command("s")
	if !ok || len(c.Args) == 0 {
		return false
	}
	if value, ok := parseAddress(c.Args[len(c.Args)-1]); ok && strings.HasSuffix(c.Args[0], "d") {
		a.addHit(l, g.At.address(l), uint64(value))
	}
	return true
}

// memoryRow is a row of a hex dump or of a search, which look alike.
//
//	6f17b3c8  e06d7363 00000001 00000000 00000000  csm.............
//	000007fe`ff63ab60  00000000`c0000005 c0000194`00000001
//	0040a1c0  05 00 00 c0 00 00 00 00-00 00 00 00 00 00 00 00  ................
type memoryRow struct {
	At     column `parser:"@@"`
	Values []num  `parser:"@@+"`
	Rest   tail   `parser:"((?! Symbol) @@)?"`
}

func (g *memoryRow) apply(a *assembler, l *line) bool {
	v := a.view()
	if !v.search && !v.dump && !v.text || a.stack.open || a.stack.expected || a.ran("dps", "dds", "dqs") {
		return false
	}
	if v.search {
		g.addHit(a, l)
	}
	const maxBeside = 64
	if hit := v.hit; hit != nil && len(hit.Beside) < maxBeside {
		if hit.BesideLine == 0 {
			hit.BesideLine = l.number
		}
		for _, value := range g.Values[:min(len(g.Values), 4)] {
			if hit.Beside = append(hit.Beside, model.Code(value.hex(l))); !value.narrow(l) {
				hit.Beside = append(hit.Beside, model.Code(value.hex(l)>>32))
			}
		}
	}
	return true
}

// addHit takes the first 32 bits of the row, in whichever units it prints them.
func (g *memoryRow) addHit(a *assembler, l *line) {
	var value uint64
	bits := 0
	for _, unit := range g.Values {
		if bits < 32 {
			value |= unit.hex(l) << bits
			bits += 4 * len(unit.bytes(l))
		}
	}
	if bits >= 32 {
		a.addHit(l, g.At.address(l), value)
	}
}

// stringRow is a row of du or da, or one of dpu or dpa whose pointer leads to text.
//
//	0040b2a8  "The file cannot be opened."
//	00000000`0015dae8  00000000`ff800b40 "C:\Data\report.pdf"
type stringRow struct {
	At      column `parser:"@@"`
	Pointer column `parser:"@@?"`
	Text    tail   `parser:"(?= Punct) @@"`
}

func (g *stringRow) apply(a *assembler, l *line) bool {
	if !a.view().text || g.Text.bytes(l)[0] != '"' {
		return false
	}
	const maxText = 512
	all := &a.target.Inspected
	s := model.MemoryString{Line: l.number, Address: g.At.address(l), Text: strings.Trim(g.Text.text(l), `"`), Thread: a.session.thread}
	if g.Pointer.ok() {
		s.Slot, s.Address = s.Address, g.Pointer.address(l)
	} else if n := len(all.Strings); n > 0 && all.Strings[n-1].Line > a.view().prompt && all.Strings[n-1].Slot == 0 && len(a.session.commands) == 1 {
		if last := &all.Strings[n-1]; len(last.Text) < maxText {
			last.Text += s.Text // du breaks a long text into rows
		}
		return true
	}
	if len(all.Strings) < maxInspected {
		all.Strings = append(all.Strings, s)
	}
	return true
}

// disassemblyLabel heads a run of disassembly.
//
//	ntdll!NtCreateFile:
//	app!Compute+0x1b [c:\src\app.cpp @ 12]:
type disassemblyLabel struct {
	Site symbol `parser:"@@"`
	Rest tail   `parser:"@@"`
}

func (g *disassemblyLabel) apply(a *assembler, l *line) bool {
	if !a.view().code || l.text[len(l.text)-1] != ':' {
		return false
	}
	a.leave()
	a.inspect.label, a.inspect.labelUsed = a.site(l.text[:len(l.text)-1]), false
	return true
}

// instructionRow is a row of u, ub or uf. The mnemonics add and dec look like numbers.
//
//	028690b8 050000c000      add     eax,0C00000h
//	00007ffb`1eecd9f0 e90b26f1e2      jmp     hook+0x1000 (00007ffb`01de0000)
type instructionRow struct {
	At       column `parser:"@@"`
	Bytes    num    `parser:"@@"`
	Mnemonic piece  `parser:"(?= Word | Num | Dotted) @@"`
	Target   symbol `parser:"( @@"`
	Raw      addr   `parser:"| @@ EOF"`
	Operands tail   `parser:"| @@ )?"`
}

func (g *instructionRow) apply(a *assembler, l *line) bool {
	if !a.view().code || a.stack.open || len(g.Mnemonic.bytes(l)) >= wideDigits && g.Mnemonic.hex(l) > 0xfff {
		return false
	}
	s, all := &a.inspect, &a.target.Inspected
	row := model.CodeRow{Line: l.number, Address: g.At.address(l), Bytes: hexBytes(g.Bytes.bytes(l)), Site: s.label, First: s.label != nil && !s.labelUsed}
	s.labelUsed = true
	if s.provisional {
		all.Code, s.provisional = all.Code[:len(all.Code)-1], false
	}
	wanted := row.First || s.overlapsHit(row)
	if !wanted && !a.ran("ub") || len(all.Code) == maxInspected {
		return true
	}
	row.Text = strings.Join(strings.Fields(string(g.Mnemonic.onward(l))), " ")
	if g.Target.ok() {
		row.Target = a.site(g.Target.bytes(l))
	} else if g.Raw.ok() {
		row.Target = a.sites.intern(model.Site{Offset: model.Some(g.Raw.hex(l))})
	}
	all.Code, s.provisional = append(all.Code, row), !wanted
	return true
}

func (s *inspectState) overlapsHit(row model.CodeRow) bool {
	for i := range row.Bytes {
		if s.hits[row.Address+model.Address(i)] != nil {
			return true
		}
	}
	return false
}

func hexBytes(digits []byte) []byte {
	decoded := make([]byte, len(digits)/2)
	for i := range decoded {
		decoded[i] = digitValues[digits[2*i]]<<4 | digitValues[digits[2*i+1]]&0xf
	}
	return decoded
}

// nearestSymbolRow is the answer of ln: the symbol before the address, and the one after.
//
//	(000007fe`ff63ab60)   ole32!gReportedExceptions+0x8   |  (000007fe`ff63ac00)   ole32!gNext
type nearestSymbolRow struct {
	Start column `parser:"'(' @@ ')'"`
	Site  symbol `parser:"@@"`
}

func (g *nearestSymbolRow) apply(a *assembler, l *line) bool {
	text, _, _ := strings.Cut(g.Site.text(l), " |")
	site := a.site([]byte(strings.TrimSpace(text)))
	if all := &a.target.Inspected; len(all.Symbols) < maxInspected {
		all.Symbols = append(all.Symbols, model.NearestSymbol{Line: l.number, Address: g.Start.address(l) + model.Address(site.Offset.Value), Site: site})
	}
	return true
}
