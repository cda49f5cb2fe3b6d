package parser

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/dumpscan/dumpscan/model"
)

// memoryState follows the commands that report the use of memory and handles.
type memoryState struct {
	vm      vmState
	pool    poolState
	heap    heapState
	roots   gcRootState
	handles handleCountState
	pages   pageTableState
}

func memoryGrammars() []*grammar {
	return slices.Concat(vmGrammars(), addressSummaryGrammars(), heapGrammars(), managedHeapGrammars(), gcRootGrammars(),
		handleCountGrammars(), pageTableGrammars(), poolGrammars())
}

// amount is a number, even one that touches the word after it: 32852K, 0UNKNOWN.
type amount struct{ slot }

func (amount) classes() classSet { return numberClasses | 1<<classQuantity }

func (t *amount) Parse(lex *lexer.PeekingLexer) error { return t.take(lex, t) }

// maxSize is more than any machine holds, and small enough to add up safely.
const maxSize = 1 << 52

// kilobytes reads a decimal number of KB as bytes.
func (s slot) kilobytes(l *line) uint64 { return min(s.decimal(l), maxSize>>10) << 10 }

// isDecimal reports whether the token is a number as %d prints it. Addresses and
// raw memory have letters or leading zeros.
func (s slot) isDecimal(l *line) bool {
	text := s.bytes(l)
	return len(text) > 0 && (text[0] != '0' || len(text) == 1) && !slices.ContainsFunc(text, isNotDigit)
}

func isNotDigit(c byte) bool { return c < '0' || c > '9' }

func figure(l *line, value uint64) model.Figure { return model.Figure{Line: l.number, Value: value} }

// newest returns the last item of a list that is not empty.
func newest[T any](list []*T) *T { return list[len(list)-1] }

// begin enters a block, and adds the item that the block's rows will fill.
func begin[T any](a *assembler, b *block, list *[]*T, item T) *T {
	a.enter(b)
	*list = append(*list, &item)
	return &item
}
