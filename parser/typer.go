package parser

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/dumpscan/dumpscan/internal/logtext"
	"github.com/dumpscan/dumpscan/model"
)

// line is a typed line. It and its text are valid only while it is being applied.
type line struct {
	text   []byte
	spans  []span
	shape  *shape
	number model.Line
	// quotes counts the "> " marks that stood before the text.
	quotes int
	// siteKey, unless zero, is that of the symbol which ends the line, and site its call site if that is known.
	siteKey siteKey
	site    *model.Site
}

// shape is what the grammars make of one sequence of masked tokens.
type shape struct {
	readings []typedReading
	// technical is set when the line holds an address or a symbol, as prose does not.
	technical bool
	// startsRecord is set when some grammar starts with the line's first word, so
	// that a line with no reading may be the first part of a wrapped one.
	startsRecord bool
	endsInSymbol bool
}

// The shapes of plain text that no grammar takes.
var prose, labelledProse = &shape{}, &shape{startsRecord: true}

type typedReading struct {
	reading
	role role
}

// maxShapes bounds each cache. A real log has a few hundred shapes.
const maxShapes = 1 << 15

// sharedReadings serves every typer, so that a folder of logs parses a shape once.
var sharedReadings struct {
	sync.RWMutex
	byRoute map[string][]typedReading
}

// grammarRuns counts the calls into participle, which tests bound.
var grammarRuns atomic.Int64

// typer types lines on one goroutine.
type typer struct {
	vocabulary *vocabulary
	sieve      *sieve
	// shapes is keyed by masked tokens. It spares the lines that repeat a trip through the sieve.
	shapes map[string]*shape
	// stencils spares most lines the lexer. It is nil until a log is long enough to repay it.
	stencils *stencils
	batches  int
	// frame is the shape of two addresses and a symbol.
	frame *shape
	// last is the shape of ids, which the rows of a table share with the row before.
	last         *shape
	ids, lastIDs []tokenID
	key          []byte
	route        []byte
}

func newTyper() *typer {
	return &typer{vocabulary: theVocabulary(), sieve: theSieve(), shapes: map[string]*shape{}}
}

func (t *typer) typeBatch(b *batch, cleaner *logtext.Cleaner) {
	if t.batches++; t.batches == 2 {
		t.stencils = new(stencils)
	}
	b.lines, b.spans = b.lines[:0], b.spans[:0]
	b.chunk.Each(func(number int, raw []byte) {
		text, quotes := cleaner.Clean(raw)
		if len(text) == 0 {
			return
		}
		first := len(b.spans)
		var s *shape
		s, b.spans = t.typeLine(text, b.spans)
		var key siteKey
		if s.endsInSymbol {
			key = siteKeyOf(text[b.spans[len(b.spans)-1].start:])
		}
		b.lines = append(b.lines, line{text: text, spans: b.spans[first:], shape: s, number: model.Line(number), quotes: quotes, siteKey: key})
	})
}

// typeLine returns the shape of a line that is not blank, and appends its spans.
func (t *typer) typeLine(text []byte, spans []span) (*shape, []span) {
	if t.stencils == nil {
		return t.lexLine(text, spans)
	}
	// A row of addresses ends in a name that is seldom the same twice, so it has no stencil.
	if len(text) > 8 && (text[8] == '`' || text[8] == ' ') {
		if end := addressEnd(text, 0); end > 0 {
			return t.typeRow(text, end, spans)
		}
	}
	silhouette := silhouetteOf(text)
	stencil := t.stencils.place(silhouette)
	if stencil.fits(text) {
		return stencil.shape, append(spans, stencil.spans...)
	}
	if t.vocabulary.isProse(text) {
		return prose, spans
	}
	first := len(spans)
	s, spans := t.lexLine(text, spans)
	stencil.offer(silhouette, text, t.ids, spans[first:], s)
	return s, spans
}

// typeRow types a line whose first address ends at first. Half of a kernel log's
// lines are two addresses and a symbol, which need only be lexed once.
func (t *typer) typeRow(text []byte, first int, spans []span) (*shape, []span) {
	second := skipBlanks(text, first)
	end := addressEnd(text, second)
	site := skipBlanks(text, end)
	if end == second || site == len(text) {
		return t.lexLine(text, spans)
	}
	if kind, _ := scanToken(text, site); kind != classSymbol {
		return t.lexLine(text, spans)
	}
	if t.frame == nil {
		t.frame, _ = t.lexLine(text, nil)
	}
	return t.frame, append(spans, span{0, uint32(first)}, span{uint32(second), uint32(end)}, span{uint32(site), uint32(len(text))})
}

func (t *typer) lexLine(text []byte, spans []span) (*shape, []span) {
	t.ids, t.lastIDs = t.lastIDs, t.ids
	if t.ids, spans = t.vocabulary.lex(text, t.ids[:0], spans); !slices.Equal(t.ids, t.lastIDs) {
		t.last = t.shapeOfIDs()
	}
	return t.last, spans
}

// shapeOfIDs returns the shape of the line just lexed.
func (t *typer) shapeOfIDs() *shape {
	t.key = t.key[:0]
	for _, id := range t.ids {
		t.key = binary.LittleEndian.AppendUint16(t.key, uint16(id))
	}
	if known := t.shapes[string(t.key)]; known != nil {
		return known
	}
	s := t.describe()
	if s.readings = t.readings(); s.readings == nil && !s.technical {
		if s.startsRecord {
			return labelledProse
		}
		return prose
	}
	// Memory dumps have no end of shapes, so only the first few thousand are kept.
	made := new(s)
	if len(t.shapes) < maxShapes/8 {
		t.shapes[string(t.key)] = made
	}
	return made
}

// describe returns the shape of the line just lexed, without its readings.
func (t *typer) describe() shape {
	var present classSet
	for _, id := range t.ids {
		present |= 1 << t.vocabulary.classOf(id)
	}
	return shape{
		technical:    present&(1<<classWide|1<<classWide0x|1<<classSymbol) != 0,
		startsRecord: t.vocabulary.opens[t.ids[0]],
		endsInSymbol: t.ids[len(t.ids)-1] == tokenID(classSymbol),
	}
}

// readings sieves the line just lexed twice: for the grammars that may take it, and
// then for its route through those alone, which decides what participle makes of it.
func (t *typer) readings() []typedReading {
	last := t.sieve.first.Load()
	for _, id := range t.ids {
		last = t.sieve.after(last, id)
	}
	if last.complete == nil {
		return nil
	}
	start := t.sieve.narrow(last)
	t.route = binary.LittleEndian.AppendUint32(t.route[:0], start.id)
	for i, at := 0, start; i < len(t.ids) && !at.settled; i++ {
		at = t.sieve.after(at, t.ids[i])
		t.route = binary.LittleEndian.AppendUint32(t.route, at.id)
	}
	sharedReadings.RLock()
	readings, known := sharedReadings.byRoute[string(t.route)]
	sharedReadings.RUnlock()
	if known {
		return readings
	}
	readings = readingsOf(last.complete, t.masked(start))
	sharedReadings.Lock()
	defer sharedReadings.Unlock()
	if sharedReadings.byRoute == nil || len(sharedReadings.byRoute) >= maxShapes {
		sharedReadings.byRoute = map[string][]typedReading{}
	}
	sharedReadings.byRoute[string(t.route)] = readings
	return readings
}

// masked returns the tokens of the line just lexed, with no text that its route does not fix.
func (t *typer) masked(at *step) (tokens tokenList) {
	for i := 0; i < len(t.ids) && !at.settled; i++ {
		id, text := t.ids[i], ""
		if at = t.sieve.after(at, id); at.named {
			text = t.vocabulary.literals[id]
		}
		tokens.add(t.vocabulary.classOf(id), text)
	}
	return tokens
}

// readingsOf returns every reading that the grammars give of the tokens.
func readingsOf(grammars []*grammar, tokens tokenList) (readings []typedReading) {
	start, _ := lexer.Upgrade(&tokens) // a tokenList never fails
	for _, g := range grammars {
		attempt := *start
		if r := g.parse(&attempt); r != nil {
			readings = append(readings, typedReading{r, g.role})
		}
	}
	grammarRuns.Add(int64(len(grammars)))
	return readings
}
