package parser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// inspectState follows the commands that look at memory by address.
type inspectState struct {
	view view
	// hits finds the search hits by address.
	hits map[model.Address]*model.SearchHit
	// unreadHits is the rest of a line of !heap -x -v, while that line is applied.
	unreadHits []byte
	// label is the call site that the next instruction stands under.
	label     *model.Site
	labelUsed bool
	// provisional is set while the last instruction kept is only the latest row of ub.
	provisional bool
	// rowEnd is where the last row of memory or code that no prompt announced ends.
	rowEnd model.Address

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

var heapSearchBlock = &block{name: "!heap -x -v", loose: true}

// heapSearchLine is the answer of !heap -x -v, or the rest of one that was wrapped.
//
//	Search VM for address range c0000005 - c0000005 : 028690b8 (c0000005), 0301f2a4 (c0000005),
type heapSearchLine struct {
	Start bool            `parser:"( @'Search' 'VM' 'for' 'address' 'range' Num '-' Num ':'"`
	Hits  []heapSearchHit `parser:"@@*"`
	More  []heapSearchHit `parser:"| @@+ )"`
	Rest  tail            `parser:"@@?"`
}

type heapSearchHit struct {
	At    addr `parser:"@@ '('"`
	Value num  `parser:"@@ ')' ','?"`
}

func (g *heapSearchLine) apply(a *assembler, l *line) bool {
	if g.Start {
		a.enter(heapSearchBlock)
	} else if !a.in(heapSearchBlock) {
		return false
	}
	for _, hit := range slices.Concat(g.Hits, g.More) {
		a.addHit(l, hit.At.address(l), hit.Value.hex(l))
	}
	// The lexer gives up on a long line, so the rest is read as if it had been wrapped.
	s := &a.inspect
	for s.unreadHits = bytes.TrimLeft(g.Rest.bytes(l), ", "); g.Start && len(s.unreadHits) > 0; {
		rest := s.unreadHits
		s.unreadHits = nil
		a.reread(rest, l.number)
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
	if len(a.session.commands) == 0 {
		return g.applyUnannounced(a, l)
	}
	v := a.view()
	if !v.search && !v.dump && !v.text || a.stack.open || a.stack.expected || a.ran("dps", "dds", "dqs") {
		return false
	}
	if v.search {
		g.addHit(a, l)
	}
	g.addBeside(v.hit, l)
	return true
}

// applyUnannounced reads a row of s -d that follows no prompt. It has four values and
// their text, starts with an error code, and does not go on from the row before, as
// that of a dump would.
func (g *memoryRow) applyUnannounced(a *assembler, l *line) bool {
	const values, digits, rowSize, longestText = 4, 8, 16, 20
	if len(g.Values) < values || slices.ContainsFunc(g.Values[:values], func(value num) bool { return len(value.bytes(l)) != digits }) {
		return false
	}
	text := bytes.TrimSpace(g.Values[values-1].onward(l)[digits:])
	if len(text) > longestText || !bytes.Contains(text, []byte("..")) || a.in(analysisBlock) {
		return false
	}
	s, at, first := &a.inspect, g.At.address(l), g.Values[0].hex(l)
	isHit := at != s.rowEnd && first>>31 == 1 && (isCodeOrContext(model.Address(first)) || first>>16 == 0x8007 || first>>16 == 0x8013)
	if !isHit && (a.stack.open || a.stack.expected) {
		return false
	}
	if s.rowEnd = at + rowSize; isHit {
		a.leave()
		a.addHit(l, at, first)
		g.addBeside(s.hits[at], l)
	}
	return true
}

// addBeside keeps the row's values with a hit, which can be nil.
func (g *memoryRow) addBeside(hit *model.SearchHit, l *line) {
	const maxBeside = 64
	if hit == nil || len(hit.Beside) >= maxBeside {
		return
	}
	if hit.BesideLine == 0 {
		hit.BesideLine = l.number
	}
	for _, value := range g.Values[:min(len(g.Values), 4)] {
		if hit.Beside = append(hit.Beside, model.Code(value.hex(l))); !value.narrow(l) {
			hit.Beside = append(hit.Beside, model.Code(value.hex(l)>>32))
		}
	}
}

// recordAmongHits returns the address of the recent hit whose row is the start of this
// 32-bit exception record, or zero.
func (a *assembler) recordAmongHits(e model.Exception) model.Address {
	const recent, addressField = 64, 3
	hits := a.target.Inspected.Hits
	for _, hit := range hits[max(len(hits)-recent, 0):] {
		if hit.Value == e.Code && e.Address.Value != 0 && len(hit.Beside) > addressField && model.Address(hit.Beside[addressField]) == e.Address.Value {
			return hit.Address
		}
	}
	return 0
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
