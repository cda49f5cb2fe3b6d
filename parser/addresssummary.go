package parser

import (
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

var addressSummaryBlock = &block{name: "!address -summary", loose: true}

func addressSummaryGrammars() []*grammar {
	return []*grammar{form[usageSummaryHeading](), form[usageSummaryRow](), form[oldUsageSummaryRow](), form[largestFreeLine]()}
}

// addressSpace returns the summary being read. A paste can start at any of its tables.
func (a *assembler) addressSpace(l *line) *model.AddressSpace {
	if a.in(addressSummaryBlock) {
		return newest(a.target.Memory.AddressSpaces)
	}
	a.sawMode(model.UserMode)
	return begin(a, addressSummaryBlock, &a.target.Memory.AddressSpaces, model.AddressSpace{Line: l.number})
}

// usageSummaryHeading starts the first table.
//
//	--- Usage Summary ---------------- RgnCount ----------- Total Size -------- %ofBusy %ofTotal
type usageSummaryHeading struct {
	Rest tail `parser:"('--' | '-')+ 'Usage' ('Summary' | 'SUMMARY') @@"`
}

func (*usageSummaryHeading) apply(a *assembler, l *line) bool {
	a.leave()
	a.addressSpace(l)
	return true
}

// usageSummaryRow is a row of any table. That of the largest regions has a base
// address for a count, and no percentages.
//
//	<unknown>                              4715        0`feb0f000 (   3.980 GB)  83.90%    0.00%
//	Free                                        6e3c1000            a4f000 (  10.309 MB)
type usageSummaryRow struct {
	Name   []piece `parser:"(?= Word | '<') ((?! Num) @@)+ Num"`
	Size   num     `parser:"@@ '(' Num (('.' | ',') Num)? (Word | Num) ')'"`
	Shares tail    `parser:"@@?"`
}

func (g *usageSummaryRow) apply(a *assembler, l *line) bool {
	name := join(l, g.Name)
	if !a.in(addressSummaryBlock) && name != "Free" && name != "<unknown>" && !strings.HasPrefix(name, "MEM_") {
		return false
	}
	if g.Shares.ok() {
		a.addAddressUse(l, name, g.Size)
	} else if name == "Free" {
		a.setLargestFree(l, g.Size)
	}
	return true
}

// oldUsageSummaryRow is a row from a debugger before version 6.12.
//
//	3d6f000 (   62908) : 03.00%    40.06%    : RegionUsageIsVAD
type oldUsageSummaryRow struct {
	Size num  `parser:"@@ '(' Num ')' ':' (Num '.' Num '%')+ ':'"`
	Name tail `parser:"@@"`
}

func (g *oldUsageSummaryRow) apply(a *assembler, l *line) bool {
	switch name := strings.TrimPrefix(g.Name.text(l), "RegionUsage"); name {
	case "IsVAD":
		a.addAddressUse(l, "<unknown>", g.Size)
	case "<free>":
		a.addAddressUse(l, "Free", g.Size)
	default:
		a.addAddressUse(l, name, g.Size)
	}
	return true
}

func (a *assembler) addAddressUse(l *line, name string, size num) {
	space, value := a.addressSpace(l), figure(l, min(size.hex(l), maxSize))
	switch {
	case name == "Free" || name == "MEM_FREE":
		if !space.Free.Known() {
			// A 64-bit debugger prints a 32-bit process's sizes in 64 bits.
			space.Free, space.Narrow = value, value.Value>>32 == 0
		}
	case name == "MEM_RESERVE":
		space.Reserved = value
	case name == "MEM_COMMIT":
		space.Committed = value
	case !strings.HasPrefix(name, "MEM_") && !strings.HasPrefix(name, "PAGE_"):
		space.Uses = append(space.Uses, model.AddressUse{Line: l.number, Name: name, Size: value.Value})
	}
}

// largestFreeLine ends the old summary.
//
//	Largest free region: Base 0c0d0000 - Size 00a40000 (10496 KB)
type largestFreeLine struct {
	Size num  `parser:"'Largest' 'free' 'region' ':' 'Base' Num '-' 'Size' @@"`
	Rest tail `parser:"@@?"`
}

func (g *largestFreeLine) apply(a *assembler, l *line) bool {
	a.setLargestFree(l, g.Size)
	return true
}

func (a *assembler) setLargestFree(l *line, size num) {
	space := a.addressSpace(l)
	if space.LargestFree = figure(l, size.hex(l)); !space.Free.Known() {
		space.Narrow = size.narrow(l)
	}
}
