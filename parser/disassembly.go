package parser

import (
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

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
	if len(g.Mnemonic.bytes(l)) >= wideDigits && g.Mnemonic.hex(l) > 0xfff {
		return false
	}
	unannounced := len(a.session.commands) == 0
	if unannounced && !g.joinUnannounced(a, l) || !unannounced && (!a.view().code || a.stack.open) {
		return false
	}
	s, all := &a.inspect, &a.target.Inspected
	row := model.CodeRow{Line: l.number, Address: g.At.address(l), Bytes: hexBytes(g.Bytes.bytes(l)), Site: s.label, First: s.label != nil && !s.labelUsed}
	s.labelUsed, s.rowEnd = true, row.End()
	if s.provisional {
		all.Code, s.provisional = all.Code[:len(all.Code)-1], false
	}
	wanted := row.First || s.overlapsHit(row)
	if !wanted && !unannounced && !a.ran("ub") || len(all.Code) == maxInspected {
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

// joinUnannounced reports whether a row that follows no prompt is disassembly: it stands
// under a label, or goes on from the row before. The instructions in !analyze are not.
func (g *instructionRow) joinUnannounced(a *assembler, l *line) bool {
	s, above := &a.inspect, &a.crash.context
	switch {
	case a.in(analysisBlock):
		return false
	case above.labelLine != 0 && a.gap > 0 && l.number-above.labelLine <= 2:
		a.leave()
		a.strays.doubtful = slices.DeleteFunc(a.strays.doubtful, func(stray doubtfulLine) bool { return stray.number == above.labelLine })
		s.label, s.labelUsed, s.provisional, above.labelLine = a.site(above.label), false, false, 0
		return true
	}
	return s.label != nil && g.At.address(l) == s.rowEnd && !a.stack.open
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
