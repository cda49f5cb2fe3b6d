package parser

import (
	"bytes"
	"math"
	"time"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/dumpscan/dumpscan/model"
)

// A grammar is parsed once for all lines of one shape, so it cannot capture text.
// It captures slots, through the terminal types below, and the slots read each
// line's own text. Literal words and marks are part of the shape: a bool or a
// string may capture them directly.

// slot is the place of one token in a shape. The zero slot is an absent token.
type slot struct{ position uint8 }

type classSet uint16

const (
	numberClasses classSet = 1<<classShort | 1<<classWide | 1<<classShort0x | 1<<classWide0x
	allClasses    classSet = 1<<classCount - 1
)

// terminal is a grammar field that takes one token of some classes.
type terminal interface{ classes() classSet }

type (
	// num is any number. Words such as "afd" and "Add" are numbers too.
	num struct{ slot }
	// short is a number without 0x that is too short to be an address.
	short struct{ slot }
	// addr is a number long enough to be an address, with or without 0x.
	addr struct{ slot }
	// column is an address without 0x, as tables and stacks print them.
	column struct{ slot }
	// prefixed is a number that starts with 0x, 0n or 0y.
	prefixed struct{ slot }
	// quantity is a number with a unit attached, such as 32852K or 3s.218.
	quantity struct{ slot }
	// word is any one word, even one that looks like a number.
	word struct{ slot }
	// symbol is a call site. In a row of addresses it is the rest of the line.
	symbol struct{ slot }
	// dotted is a managed name that ends a row of addresses.
	dotted struct{ slot }
	// path is a file or object path, up to its first blank.
	path struct{ slot }
	// piece is any one token.
	piece struct{ slot }
	// tail is the rest of the line, which must not be empty.
	tail struct{ slot }
)

func (num) classes() classSet      { return numberClasses }
func (short) classes() classSet    { return 1 << classShort }
func (addr) classes() classSet     { return 1<<classWide | 1<<classWide0x }
func (column) classes() classSet   { return 1 << classWide }
func (prefixed) classes() classSet { return 1<<classShort0x | 1<<classWide0x }
func (quantity) classes() classSet { return 1 << classQuantity }
func (word) classes() classSet     { return 1<<classWord | 1<<classQuantity | 1<<classShort }
func (symbol) classes() classSet   { return 1 << classSymbol }
func (dotted) classes() classSet   { return 1 << classDotted }
func (path) classes() classSet     { return 1 << classPath }
func (piece) classes() classSet    { return allClasses }
func (tail) classes() classSet     { return allClasses }

func (t *num) Parse(lex *lexer.PeekingLexer) error      { return t.take(lex, t) }
func (t *short) Parse(lex *lexer.PeekingLexer) error    { return t.take(lex, t) }
func (t *addr) Parse(lex *lexer.PeekingLexer) error     { return t.take(lex, t) }
func (t *column) Parse(lex *lexer.PeekingLexer) error   { return t.take(lex, t) }
func (t *prefixed) Parse(lex *lexer.PeekingLexer) error { return t.take(lex, t) }
func (t *quantity) Parse(lex *lexer.PeekingLexer) error { return t.take(lex, t) }
func (t *word) Parse(lex *lexer.PeekingLexer) error     { return t.take(lex, t) }
func (t *symbol) Parse(lex *lexer.PeekingLexer) error   { return t.take(lex, t) }
func (t *dotted) Parse(lex *lexer.PeekingLexer) error   { return t.take(lex, t) }
func (t *path) Parse(lex *lexer.PeekingLexer) error     { return t.take(lex, t) }
func (t *piece) Parse(lex *lexer.PeekingLexer) error    { return t.take(lex, t) }

func (t *tail) Parse(lex *lexer.PeekingLexer) error {
	err := t.take(lex, t)
	for !lex.Peek().EOF() {
		lex.Next()
	}
	return err
}

func (s *slot) take(lex *lexer.PeekingLexer, t terminal) error {
	token := lex.Peek()
	if token.EOF() || t.classes()&(1<<token.Pos.Column) == 0 {
		return participle.NextMatch
	}
	s.position = uint8(lex.Next().Pos.Offset + 1)
	return nil
}

// ok reports whether the line has this token.
func (s slot) ok() bool { return s.position != 0 }

// bytes returns the token's text, which is valid only while the line is applied.
func (s slot) bytes(l *line) []byte {
	if !s.ok() {
		return nil
	}
	place := l.spans[s.position-1]
	return l.text[place.start:place.end]
}

// onward returns the text from this token to the end of the line.
func (s slot) onward(l *line) []byte {
	if !s.ok() {
		return nil
	}
	return l.text[l.spans[s.position-1].start:]
}

// before returns the text of the line up to this token.
func (s slot) before(l *line) []byte {
	return bytes.TrimSpace(l.text[:len(l.text)-len(s.onward(l))])
}

func (s slot) text(l *line) string { return string(s.bytes(l)) }

func (t tail) bytes(l *line) []byte { return t.onward(l) }

func (t tail) text(l *line) string { return string(t.onward(l)) }

// join returns the text from the first of the pieces to the last.
func join(l *line, pieces []piece) string {
	if len(pieces) == 0 {
		return ""
	}
	first, last := pieces[0].position-1, pieces[len(pieces)-1].position-1
	return string(l.text[l.spans[first].start:l.spans[last].end])
}

// hex reads a number that is hexadecimal unless its prefix says otherwise.
func (s slot) hex(l *line) uint64 { return readNumber(s.bytes(l), 16) }

// decimal reads a number that is decimal unless its prefix says otherwise. It
// stops at a unit, so it reads a quantity too.
func (s slot) decimal(l *line) uint64 { return readNumber(s.bytes(l), 10) }

// count is decimal as an int, held at a size that sums cannot overflow.
func (s slot) count(l *line) int { return int(min(s.decimal(l), math.MaxInt32)) }

func (s slot) address(l *line) model.Address { return model.Address(s.hex(l)) }

func (s slot) id(l *line) model.ID { return model.ID(s.hex(l)) }

// narrow reports whether an address is printed with 32 bits.
func (s slot) narrow(l *line) bool { return len(bytes.TrimPrefix(s.bytes(l), []byte("0x"))) <= 8 }

var digitValues = func() (table [256]uint8) {
	for c := range table {
		switch {
		case chars[c]&isHexChar == 0:
			table[c] = math.MaxUint8
		case c <= '9':
			table[c] = uint8(c - '0')
		default:
			table[c] = uint8(c | 0x20 - 'a' + 10)
		}
	}
	return table
}()

// readNumber reads digits until something else comes, passing over a backtick.
func readNumber(text []byte, base uint64) (value uint64) {
	if len(text) > 2 && text[0] == '0' {
		switch text[1] {
		case 'x', 'X':
			text, base = text[2:], 16
		case 'n':
			text, base = text[2:], 10
		case 'y':
			text, base = text[2:], 2
		}
	}
	for _, c := range text {
		if digit := uint64(digitValues[c]); digit < base {
			value = value*base + digit
		} else if c != '`' {
			break
		}
	}
	return value
}

// parseAddress reads a command's argument, which must be nothing but a number.
func parseAddress(text string) (model.Address, bool) {
	if text == "" {
		return 0, false
	}
	if _, end := scanNumber([]byte(text), 0); end != len(text) {
		return 0, false
	}
	return model.Address(readNumber([]byte(text), 16)), true
}

// clock is a length of time.
//
//	00:02:21.360    0:00:09:33.296    1 Day 01:53:14.490    0 days 0:12:16.0312
type clock struct {
	Days     num   `parser:"(@@ ('days' | 'day' | 'Days' | 'Day'))?"`
	Parts    []num `parser:"@@ (':' @@)+"`
	Fraction num   `parser:"('.' @@)?"`
}

func (c *clock) duration(l *line) time.Duration {
	const limit = 100 * 365 * 24 * 3600 // seconds; anything longer is damage, and would overflow
	units := [...]uint64{1, 60, 3600, 86400}
	seconds := uint64(c.Days.count(l)) * 86400
	for i, part := range c.Parts {
		if place := len(c.Parts) - 1 - i; place < len(units) {
			seconds += uint64(part.count(l)) * units[place]
		}
	}
	// Old debuggers pad the milliseconds to four digits, so they are read as a count.
	return time.Duration(min(seconds, limit))*time.Second + time.Duration(min(c.Fraction.count(l), 999))*time.Millisecond
}
