package parser

import "github.com/dumpscan/dumpscan/model"

// rawStackState follows dps, dds and dqs.
type rawStackState struct{ current *model.RawStack }

var rawStackBlock = &block{name: "dps"}

func rawStackGrammars() []*grammar { return []*grammar{form[rawRow]()} }

// rawRow is a pointer in memory. With a symbol it has the shape of a frame, so it
// is raw memory only after dps or beside rows that have no symbol.
//
//	fffff880`0a83d928  fffff800`016bcc1c nt!_C_specific_handler+0xcc
type rawRow struct {
	At     column `parser:"@@"`
	Value  column `parser:"( @@"`
	Symbol symbol `parser:"@@? | '??' ('\u0060' '??')? )"`
}

func (g *rawRow) apply(a *assembler, l *line) bool {
	b := &a.stack
	if b.open && b.style != bare || b.expected && !a.ran("dps", "dds", "dqs") && !a.in(threadBlock) {
		return false
	}
	at := g.At.address(l)
	switch {
	case a.in(rawStackBlock) && (a.gap == 0 || !g.Symbol.ok()):
	case a.ran("dps", "dds", "dqs", "kd") && (!a.ran("k") || !g.Symbol.ok()):
		if !a.in(rawStackBlock) {
			a.startRawStack(l.number)
		}
	case g.Symbol.ok() || len(a.session.commands) > 0 && a.gap == 0 || b.expected:
		return false
	case !b.open:
		if a.block != nil && !a.block.loose {
			return false
		}
		a.startRawStack(l.number)
	case len(b.frames) > 0 && b.mayBeRawMemory() && at == b.frames[len(b.frames)-1].stackPointer+pointerSize(g.At.narrow(l)):
		b.open = false
		a.keepAsRawMemory()
		a.enter(rawStackBlock)
	default:
		return false // the first half of a wrapped frame
	}
	slot := model.RawSlot{Line: l.number, At: at, Value: g.Value.address(l)}
	if g.Symbol.ok() {
		slot.Site = a.site(g.Symbol.bytes(l))
	}
	if slot.Site != nil || isCodeOrContext(slot.Value) {
		a.raw.current.Slots = append(a.raw.current.Slots, slot)
	}
	return true
}

func (a *assembler) startRawStack(at model.Line) {
	a.enter(rawStackBlock)
	a.addRawStack(at)
}

func (a *assembler) addRawStack(at model.Line) {
	a.raw.current = &model.RawStack{Line: at, Thread: a.session.thread}
	if t := a.session.onProcessor[a.session.processor]; t != nil && a.session.thread == (model.ThreadRef{}) {
		a.raw.current.Thread = t.ThreadRef
	}
	if a.listsAllThreads() {
		a.raw.current.Thread = model.ThreadRef{}
	}
	a.stop.RawStacks = append(a.stop.RawStacks, a.raw.current)
}

// keepAsRawMemory turns rows that were taken for frames into raw memory.
func (a *assembler) keepAsRawMemory() {
	a.addRawStack(a.stack.frames[0].line)
	for _, f := range a.stack.frames {
		a.raw.current.Slots = append(a.raw.current.Slots, model.RawSlot{Line: f.line, At: f.stackPointer, Value: f.returnAddress, Site: f.site})
	}
}

// isCodeOrContext reports whether the low half of a value could be an exception
// code, or the flags that start a saved context.
func isCodeOrContext(value model.Address) bool {
	switch low := uint32(value); {
	case low>>12 == 0xc0000, low == 0xe06d7363, low == 0xe0434352, low == 0xe0434f4d, low == 0x80000003:
		return true
	default:
		return low == 0x1003f || low == 0x1007f || low == 0x10001f || low == 0x10005f
	}
}
