package parser

import (
	"bytes"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// poolState follows !poolused.
type poolState struct {
	// columns is 4, or 8 with Frees and Diff. It is zero until a heading shows which.
	columns int
	// session is the one that !session -s chose.
	session model.Optional[int]
}

// poolBlock is loose because the debugger reports on its cache while it scans.
var poolBlock = &block{name: "!poolused", loose: true}

func poolGrammars() []*grammar {
	return []*grammar{form[poolOrder](), form[poolHeading](), form[sessionChoice](), form[poolRow]()}
}

func (a *assembler) startPoolUsage(l *line) *model.PoolUsage {
	const sessionFlag = 8
	usage := begin(a, poolBlock, &a.target.Memory.Pools, model.PoolUsage{})
	a.sawMode(model.KernelMode)
	a.memory.pool.columns = 0
	c, _ := a.command("!poolused")
	args := c.Args
	if len(args) > 1 && strings.EqualFold(args[0], "/t") {
		args = args[2:] // the top rows only, but TOTAL is still of them all
	}
	a.startListing(&usage.Listing, l, len(args) > 1)
	if len(args) > 0 {
		if flags, _ := parseAddress(args[0]); flags&sessionFlag != 0 {
			usage.Session, usage.SessionID = true, a.memory.pool.session
		}
	}
	return usage
}

// poolOrder starts the listing.
//
//	Sorting by NonPaged Pool Consumed
//	Sorting by Session Tag
type poolOrder struct {
	Session bool   `parser:"'..'? 'Sorting' 'by' @'Session'?"`
	Pool    string `parser:"( 'Tag' | @('NonPaged' | 'Paged') 'Pool' 'Consumed' )"`
}

func (g *poolOrder) apply(a *assembler, l *line) bool {
	usage := a.startPoolUsage(l)
	usage.SortedBy = alarmResources[g.Pool]
	if g.Session {
		usage.Session, usage.SessionID = true, a.memory.pool.session
	}
	return true
}

// poolHeading names the columns, first of nonpaged pool and then of paged.
//
//	Tag     Allocs         Used     Allocs         Used
//	Tag    Allocs    Frees     Diff     Used   Allocs    Frees     Diff     Used
type poolHeading struct {
	Long bool `parser:"'Tag' 'Allocs' @('Frees' 'Diff')? 'Used' 'Allocs' ('Frees' 'Diff')? 'Used'"`
}

func (g *poolHeading) apply(a *assembler, l *line) bool {
	if !a.in(poolBlock) || a.memory.pool.columns != 0 {
		a.startPoolUsage(l)
	}
	if a.memory.pool.columns = 4; g.Long {
		a.memory.pool.columns = 8
	}
	return true
}

// sessionChoice answers !session -s.
//
//	Using session 6
type sessionChoice struct {
	ID amount `parser:"'Using' 'session' @@"`
}

func (g *sessionChoice) apply(a *assembler, l *line) bool {
	a.memory.pool.session = model.Some(g.ID.count(l))
	return true
}

// poolRow is one tag. A tag is any four bytes, so it can hold blanks, marks and
// digits, and the description can touch the last number.
//
//	EtwB       128      5041136          4       163840	Etw Buffer , Binary: nt!etw
//	Wd x        12         4096          0            0UNKNOWN pooltag 'Wd x', please update pooltag.txt
type poolRow struct {
	Tag   []piece    `parser:"(?= Word | Quantity | Punct | Num) @@ ((?! Num) @@)? ((?! Num) @@)? ((?! Num) @@)?"`
	Cells []poolCell `parser:"@@ @@ @@ @@+"`
	Rest  tail       `parser:"@@?"`
}

type poolCell struct {
	Negative bool   `parser:"@'-'?"`
	Value    amount `parser:"@@"`
}

func (g *poolRow) apply(a *assembler, l *line) bool {
	const tagLength = 4
	if !a.in(poolBlock) && !a.ran("!poolused") && !describesPoolTag(g.Rest.bytes(l)) {
		return false
	}
	cells, columns := g.Cells, a.memory.pool.columns
	numeric := 0
	for numeric < len(cells) && !isNotDigit(cells[numeric].Value.bytes(l)[0]) {
		numeric++
	}
	if columns == 0 || !a.in(poolBlock) {
		columns = min(numeric/4, 2) * 4
	}
	if numeric > columns && len(cells[1].Value.before(l)) <= tagLength {
		cells, numeric = cells[1:], numeric-1 // a tag such as "Io 2"
	}
	tag := string(bytes.TrimRight(cells[0].Value.before(l), " -"))
	if columns == 0 || numeric < columns || len(tag) > tagLength && tag != "TOTAL" {
		return false
	}
	if !a.in(poolBlock) {
		a.startPoolUsage(l)
	}
	a.memory.pool.columns = columns
	row := model.PoolTag{Line: l.number, Tag: tag, NonPaged: poolShare(l, cells[columns/2-2:]), Paged: poolShare(l, cells[columns-2:])}
	usage := newest(a.target.Memory.Pools)
	if tag == "TOTAL" {
		usage.Total = row
		a.leave()
		return true
	}
	if about := strings.TrimLeft(string(cells[columns-1].Value.onward(l)), "0123456789"); !strings.Contains(about, "UNKNOWN pooltag") {
		description, binary, _ := strings.Cut(about, "Binary:")
		row.Description, row.Binary = strings.Trim(description, " \t,"), strings.TrimSpace(binary)
	}
	usage.Tags = append(usage.Tags, row)
	return true
}

func describesPoolTag(text []byte) bool {
	return bytes.Contains(text, []byte("pooltag")) || bytes.Contains(text, []byte("Binary:"))
}

// poolShare reads a count and a size. The kernel's counters are not exact, so
// those of a busy tag can fall below zero.
func poolShare(l *line, cells []poolCell) model.PoolShare {
	const wrapped = 1 << 31
	share := model.PoolShare{Allocations: cells[0].Value.decimal(l), Bytes: cells[1].Value.decimal(l)}
	if cells[0].Negative || cells[1].Negative || share.Allocations >= wrapped || share.Bytes >= maxSize || share.Bytes < share.Allocations || share.Allocations == 0 {
		return model.PoolShare{}
	}
	return share
}
