package parser

import (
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
}

// shape is what the grammars make of one sequence of masked tokens.
type shape struct {
	readings []typedReading
	// technical is set when the line holds an address or a symbol, as prose does not.
	technical bool
	// startsRecord is set when some grammar starts with the line's first word, so
	// that a line with no reading may be the first part of a wrapped one.
	startsRecord bool
}

type typedReading struct {
	reading
	role role
}

// maxShapes bounds each cache. A full cache is emptied: a real log has a few
// hundred shapes, and they come straight back.
const maxShapes = 1 << 15

// sharedShapes serves every typer, so that a folder of logs parses a shape once.
var sharedShapes struct {
	sync.Mutex
	byKey map[string]*shape
}

// grammarRuns counts the calls into participle, which tests bound.
var grammarRuns atomic.Int64

// typer types lines on one goroutine.
type typer struct {
	vocabulary *vocabulary
	shapes     map[string]*shape
	candidates map[tokenID][]*grammar
	uncached   bool
	ids        []tokenID
	key        []byte
}

func newTyper(uncached bool) *typer {
	return &typer{vocabulary: theVocabulary(), shapes: map[string]*shape{}, candidates: map[tokenID][]*grammar{}, uncached: uncached}
}

func (t *typer) typeBatch(b *batch, cleaner *logtext.Cleaner) {
	b.lines, b.spans = b.lines[:0], b.spans[:0]
	b.chunk.Each(func(number int, raw []byte) {
		text, quotes := cleaner.Clean(raw)
		if len(text) == 0 {
			return
		}
		first := len(b.spans)
		var s *shape
		s, b.spans = t.typeLine(text, b.spans)
		b.lines = append(b.lines, line{text: text, spans: b.spans[first:], shape: s, number: model.Line(number), quotes: quotes})
	})
}

// typeLine returns the shape of a line that is not blank, and appends its spans.
func (t *typer) typeLine(text []byte, spans []span) (*shape, []span) {
	first := len(spans)
	t.ids, spans = t.vocabulary.lex(text, t.ids[:0], spans)
	if t.uncached {
		return t.parseUnmasked(text, spans[first:]), spans
	}
	t.key = t.key[:0]
	for _, id := range t.ids {
		t.key = append(t.key, byte(id), byte(id>>8))
	}
	if s := t.shapes[string(t.key)]; s != nil {
		return s, spans
	}
	return t.newShape(), spans
}

// plainShapes are the shapes of lines that no grammar is worth running on. Those
// are not cached, so that prose cannot push a log's own shapes out.
var plainShapes = map[[2]bool]*shape{
	{false, false}: {}, {true, false}: {technical: true}, {false, true}: {startsRecord: true}, {true, true}: {technical: true, startsRecord: true},
}

func (t *typer) newShape() *shape {
	present, plain := t.describe()
	var grammars []*grammar
	for _, g := range t.candidates[t.ids[0]] {
		if g.sieve.admits(t.ids, present) {
			grammars = append(grammars, g)
		}
	}
	if grammars == nil {
		return plain
	}
	key := string(t.key)
	sharedShapes.Lock()
	defer sharedShapes.Unlock()
	s := sharedShapes.byKey[key]
	if s == nil {
		var tokens tokenList
		for _, id := range t.ids {
			tokens.add(t.vocabulary.classOf(id), t.vocabulary.literals[id])
		}
		s = plain.parsed(grammars, tokens)
		remember(&sharedShapes.byKey, key, s)
	}
	remember(&t.shapes, key, s)
	return s
}

// describe returns the classes in the line just lexed, and its shape without readings.
func (t *typer) describe() (present classSet, plain *shape) {
	for _, id := range t.ids {
		present |= 1 << t.vocabulary.classOf(id)
	}
	first := t.ids[0]
	if t.candidates[first] == nil {
		t.candidates[first] = t.vocabulary.startingWith(first)
	}
	technical := present&(1<<classWide|1<<classWide0x|1<<classSymbol) != 0
	startsRecord := first >= tokenID(classCount) &&
		slices.ContainsFunc(t.candidates[first], func(g *grammar) bool { return slices.Contains(g.sieve.firstIDs, first) })
	return present, plainShapes[[2]bool{technical, startsRecord}]
}

// parseUnmasked gives every grammar the line's real words, with no sieve or cache.
func (t *typer) parseUnmasked(text []byte, spans []span) *shape {
	var tokens tokenList
	for i, id := range t.ids {
		kind, value := t.vocabulary.classOf(id), text[spans[i].start:spans[i].end]
		switch kind {
		case classPunct:
			value = value[:min(len(value), 2)]
		case classText:
			value = nil
		}
		tokens.add(kind, string(value))
	}
	_, plain := t.describe()
	return plain.parsed(t.vocabulary.grammars, tokens)
}

// parsed returns a copy of the shape with every reading that the grammars give.
func (s shape) parsed(grammars []*grammar, tokens tokenList) *shape {
	start, _ := lexer.Upgrade(&tokens) // a tokenList never fails
	for _, g := range grammars {
		attempt := *start
		if r := g.parse(&attempt); r != nil {
			s.readings = append(s.readings, typedReading{r, g.role})
		}
	}
	grammarRuns.Add(int64(len(grammars)))
	return &s
}

func remember(cache *map[string]*shape, key string, s *shape) {
	if *cache == nil || len(*cache) >= maxShapes {
		*cache = map[string]*shape{}
	}
	(*cache)[key] = s
}
