package parser

import (
	"bytes"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// All of these explain themselves in prose.
var (
	heapErrorBlock   = &block{name: "heap error", loose: true}
	heapAddressBlock = &block{name: "!heap -p -a", loose: true}
	verifierBlock    = &block{name: "verifier stop", loose: true}
	poolPageBlock    = &block{name: "!pool", loose: true}
	errorRecordBlock = &block{name: "!errrec", loose: true}
)

func damageGrammars() []*grammar {
	return []*grammar{
		form[heapErrorField](), form[heapErrorTrace](), form[heapMessage](), form[heapBlockHeading](), form[pageHeapRow](), form[heapEntryRow](),
		form[verifierStopLine](), form[verifierArgument](), form[poolPageLine](), form[markedPoolRow](), form[errorRecordField](),
	}
}

func (a *assembler) addHeapError(l *line) *model.HeapError {
	a.enter(heapErrorBlock)
	a.sawMode(model.UserMode)
	a.crash.heapError = &model.HeapError{Line: l.number}
	a.target.Crash.HeapErrors = append(a.target.Crash.HeapErrors, a.crash.heapError)
	return a.crash.heapError
}

// heapErrorField is a line of the report with which !heap starts once the heap has failed.
//
//	HEAP ERROR DETECTED
//	Error address: 000002decbaec750
//	Error type: HEAP_FAILURE_BLOCK_NOT_BUSY
type heapErrorField struct {
	Banner bool `parser:"  '*'? @'HEAP' 'ERROR' 'DETECTED' '*'?"`
	Heap   num  `parser:"| 'Heap' 'address' ':' @@"`
	Block  num  `parser:"| 'Error' 'address' ':' @@"`
	Kind   word `parser:"| 'Error' 'type' ':' @@"`
}

func (g *heapErrorField) apply(a *assembler, l *line) bool {
	inside := a.in(heapErrorBlock) && a.crash.heapError.Message == ""
	switch {
	case g.Banner, !inside && bytes.HasPrefix(g.Kind.bytes(l), []byte("HEAP_FAILURE")):
		a.addHeapError(l)
	case !inside:
		return false
	}
	switch e := a.crash.heapError; {
	case g.Heap.ok():
		e.Heap = g.Heap.address(l)
	case g.Block.ok():
		e.Block, e.BlockLine = g.Block.address(l), l.number
	case g.Kind.ok():
		e.Kind, e.KindLine = g.Kind.text(l), l.number
	}
	return true
}

// heapErrorTrace heads the stack that found the damage.
//
//	Stack trace at 0x00007ffbf6b318f8
type heapErrorTrace struct {
	Heading bool `parser:"@'Stack' 'trace' (':' | 'at' Num)"`
}

func (*heapErrorTrace) apply(a *assembler, _ *line) bool {
	if a.in(heapErrorBlock) {
		a.expectRecorded(&a.crash.heapError.Trace)
	}
	return a.in(heapErrorBlock)
}

// heapMessage is the debug heap's complaint.
//
//	HEAP[app.exe]: Heap block at 00592FD8 modified at 00592FEA past requested size of a
//	Critical error detected c0000374
//	HEAP CORRUPTION DETECTED: after Normal block (#151) at 0x00A14F30.
type heapMessage struct {
	Text tail `parser:"'HEAP' ('[' (~']')+ ']')? ':' @@"`
	Code num  `parser:"| 'Critical' 'error' 'detected' @@"`
	// Runtime is the rest of the debug C runtime's complaint.
	Runtime tail `parser:"| 'HEAP' 'CORRUPTION' 'DETECTED' ':' @@"`
}

func (g *heapMessage) apply(a *assembler, l *line) bool {
	const heapCorruption, maxMessages = 0xc0000374, 100
	if g.Code.ok() && g.Code.code(l) != heapCorruption || len(a.target.Crash.HeapErrors) >= maxMessages {
		return true
	}
	e := a.addHeapError(l)
	if e.Message = strings.TrimPrefix(g.Text.text(l), "HEAP: "); !g.Text.ok() {
		e.Message = string(l.text)
	}
	return true
}

// heapBlockHeading starts !heap -p -a, or says that the block is free.
//
//	address 28b7afa8 found in
//	in free-ed allocation (  DPH_HEAP_BLOCK:         VirtAddr         VirtSize)
type heapBlockHeading struct {
	Address num  `parser:"'address' @@ 'found' 'in'"`
	Freed   bool `parser:"| 'in' (@'free-ed' | 'busy') 'allocation'"`
	Columns tail `parser:"@@?"`
}

func (g *heapBlockHeading) apply(a *assembler, l *line) bool {
	if g.Address.ok() || !a.in(heapAddressBlock) {
		a.enter(heapAddressBlock)
		a.crash.heapBlock = &model.HeapBlock{Address: g.Address.address(l)}
		a.target.Crash.HeapBlocks = append(a.target.Crash.HeapBlocks, a.crash.heapBlock)
	}
	a.crash.heapBlock.Line, a.crash.heapBlock.Freed = l.number, g.Freed
	return true
}

// pageHeapRow places a page-heap block: a freed one, or one in use.
//
//	28a2b9c0:         28b7a000             2000
//	7f51104:          7f5aff8                4 -          7f5a000             2000
type pageHeapRow struct {
	User     num `parser:"Num ':' (@@"`
	UserSize num `parser:"@@ '-')?"`
	Start    num `parser:"@@"`
	Size     num `parser:"@@"`
}

func (g *pageHeapRow) apply(a *assembler, l *line) bool {
	if !a.in(heapAddressBlock) {
		return false
	}
	b := a.crash.heapBlock
	b.User, b.UserSize, b.Start, b.Size = g.User.address(l), g.UserSize.hex(l), g.Start.address(l), g.Size.hex(l)
	a.expectRecorded(&b.Trace)
	return true
}

// heapEntryRow places a block of an ordinary heap.
//
//	00a4c2f8 0009 0000  [00]   00a4c310    00030 - (free DelayedFree)
type heapEntryRow struct {
	User     num  `parser:"'*'? Num Num Num '[' Num ']' @@"`
	UserSize num  `parser:"@@ '-' '('"`
	Freed    bool `parser:"(@'free' | 'busy')"`
	Rest     tail `parser:"@@"`
}

func (g *heapEntryRow) apply(a *assembler, l *line) bool {
	if !a.in(heapAddressBlock) {
		return false
	}
	b := a.crash.heapBlock
	b.Line, b.Freed, b.User, b.UserSize = l.number, g.Freed, g.User.address(l), g.UserSize.hex(l)
	a.expectRecorded(&b.Trace)
	return true
}

// verifierStopLine starts a stop of Application Verifier.
//
//	VERIFIER STOP 0000000000000007: pid 0x1A2C: Heap block already freed.
type verifierStopLine struct {
	Code    num  `parser:"'VERIFIER' 'STOP' @@ ':' ('pid' Num ':')?"`
	Message tail `parser:"@@?"`
}

func (g *verifierStopLine) apply(a *assembler, l *line) bool {
	a.enter(verifierBlock)
	a.crash.verifier = a.addVerifierStop(g.Code.code(l), g.Message.text(l), l)
	return true
}

// addVerifierStop adds a stop, unless this is !analyze repeating the last one.
func (a *assembler) addVerifierStop(code model.Code, message string, l *line) *model.VerifierStop {
	a.sawMode(model.UserMode)
	crash := &a.target.Crash
	if last := len(crash.VerifierStops) - 1; last < 0 || crash.VerifierStops[last].Code != code || !a.in(analysisBlock) {
		crash.VerifierStops = append(crash.VerifierStops, &model.VerifierStop{Line: l.number, Code: code, Message: message})
	}
	return crash.VerifierStops[len(crash.VerifierStops)-1]
}

// addVerifierArgument reports whether the stop had room for one more.
func addVerifierArgument(stop *model.VerifierStop, value uint64, note string) bool {
	room := len(stop.Args) < 4
	if room {
		stop.Args, stop.ArgNotes = append(stop.Args, value), append(stop.ArgNotes, note)
	}
	return room
}

// verifierArgument is one of the stop's four parameters.
//
//	0012FBF8 : Exception record. Use .exr to display it.
type verifierArgument struct {
	Value column `parser:"@@ ':'"`
	Note  tail   `parser:"((?! Symbol) @@)?"`
}

func (g *verifierArgument) apply(a *assembler, l *line) bool {
	return a.in(verifierBlock) && addVerifierArgument(a.crash.verifier, g.Value.hex(l), g.Note.text(l))
}

// poolPageLine starts !pool, or is !poolval's verdict.
//
//	Pool page ffffbd06d46e0000 region is Paged pool
//	Pool page [ ffffbd06d46e0000 ] is INVALID.
type poolPageLine struct {
	Address num  `parser:"'Pool' 'page' '['? @@ ']'? 'region'? 'is'"`
	Invalid bool `parser:"@('INVALID' | '__inVALID')?"`
	Rest    tail `parser:"@@?"`
}

func (g *poolPageLine) apply(a *assembler, l *line) bool {
	a.enter(poolPageBlock)
	if a.sawMode(model.KernelMode); g.Invalid {
		a.target.Crash.PoolBlocks = append(a.target.Crash.PoolBlocks, &model.PoolBlock{Line: l.number, Address: g.Address.address(l), Damaged: true})
	}
	return true
}

// markedPoolRow is the block that holds the address given to !pool.
//
//	*ffffbd06d46dffe0 size:  220 previous size:    0  (Free)      *Vnd1
type markedPoolRow struct {
	Address column `parser:"'*' @@"`
	Size    num    `parser:"'size' ':' @@ ('previous' 'size' ':' Num)?"`
	Freed   bool   `parser:"'(' (@'Free' | Word) ')' '*'?"`
	Tag     tail   `parser:"@@?"`
}

func (g *markedPoolRow) apply(a *assembler, l *line) bool {
	if !a.in(poolPageBlock) {
		return false
	}
	tag := g.Tag.bytes(l)
	a.target.Crash.PoolBlocks = append(a.target.Crash.PoolBlocks, &model.PoolBlock{
		Line: l.number, Address: g.Address.address(l), Size: g.Size.hex(l), Freed: g.Freed, Tag: string(bytes.TrimSpace(tag[:min(len(tag), 4)])),
	})
	return true
}

// errorRecordField is the heading of !errrec, or a field that says what failed.
//
//	Common Platform Error Record @ ffffd98699135028
//	Error         : DCACHEL0_RD_ERR (Proc 3 Bank 0)
type errorRecordField struct {
	Heading bool     `parser:"( @'Common' 'Platform' 'Error' 'Record' '@'"`
	Name    []string `parser:"| @('Severity' | 'Notify' 'Type' | 'Error' 'Type'? | 'Section' | 'Port' 'Type' | 'VenId' ':' 'DevId') Num? ':' )"`
	Value   tail     `parser:"@@"`
}

func (g *errorRecordField) apply(a *assembler, l *line) bool {
	switch {
	case g.Heading:
		a.enter(errorRecordBlock)
		a.sawMode(model.KernelMode)
	case a.in(errorRecordBlock):
		name := strings.ReplaceAll(strings.Join(g.Name, " "), " : ", ":")
		a.target.Crash.HardwareErrors = append(a.target.Crash.HardwareErrors, model.Fact{Line: l.number, Name: name, Value: g.Value.text(l)})
	}
	return a.in(errorRecordBlock)
}
