package parser

import (
	"errors"
	"io"
	"reflect"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// reading is one way to read a line: a grammar's struct, filled with slots.
type reading interface {
	// apply adds the line to the model. Typing has no state, so a line can have
	// several readings; apply returns false, having changed nothing, when this one
	// does not fit what the assembler is in the middle of. The same reading serves
	// every line of its shape, so apply must not change it.
	apply(a *assembler, l *line) bool
}

// role says what a line means to the lines around it.
type role uint8

const (
	// roleFact lines say something about the target.
	roleFact role = iota
	// roleSession lines are prompts and banners.
	roleSession
	// roleChatter lines can land anywhere, and leave the record around them whole.
	roleChatter
)

// grammar is one form of line.
type grammar struct {
	of   reflect.Type
	role role
	// entry is the grammar's first node in the vocabulary's network.
	entry nodeID

	build  sync.Once
	parser *participle.Parser[anyForm]
}

// anyForm is the root of every grammar, each time with a union of one member. A
// participle.Parser[T] for each of hundreds of forms takes a gigabyte to compile.
type anyForm struct {
	Reading reading `parser:"@@"`
}

// form declares the grammar whose participle tags are on T. Besides literals and
// the terminal types, tags may name the tokens Num, Word, Quantity, Symbol,
// Dotted, Path, Text and Punct.
func form[T any, _ interface {
	*T
	reading
}]() *grammar {
	return &grammar{of: reflect.TypeFor[T]()}
}

// parse returns nil when the tokens are not of this form. It builds the parser
// when a line first needs it.
func (g *grammar) parse(tokens *lexer.PeekingLexer) reading {
	g.build.Do(func() {
		member, _ := reflect.TypeAssert[reading](reflect.New(g.of))
		g.parser = participle.MustBuild[anyForm](participle.Union(member), participle.Lexer(tokenTypes{}), participle.UseLookahead(maxTokens+2))
	})
	defer func() {
		// participle panics with its own error when a form of optional parts matches none of them.
		if fault := recover(); fault != nil {
			if _, noMatch := fault.(participle.Error); !noMatch {
				panic(fault)
			}
		}
	}()
	parsed, err := g.parser.ParseFromLexer(tokens)
	if err != nil {
		return nil
	}
	return parsed.Reading
}

// tokenNames gives the classes that each name in a tag stands for.
var tokenNames = map[string]classSet{
	"Num":      numberClasses,
	"Quantity": 1 << classQuantity,
	"Word":     1 << classWord,
	"Symbol":   1 << classSymbol,
	"Dotted":   1 << classDotted,
	"Path":     1 << classPath,
	"Text":     1 << classText,
	"Punct":    1 << classPunct,
}

// tokenType numbers a token for participle by the set of classes that it is in.
func tokenType(kind class) lexer.TokenType {
	if set := classSet(1) << kind; set&numberClasses == 0 {
		return lexer.TokenType(set)
	}
	return lexer.TokenType(numberClasses)
}

// tokenTypes names the tokens for participle, which is only ever given lines that
// are already lexed.
type tokenTypes struct{}

func (tokenTypes) Symbols() map[string]lexer.TokenType {
	symbols := map[string]lexer.TokenType{"EOF": lexer.EOF}
	for name, set := range tokenNames {
		symbols[name] = lexer.TokenType(set)
	}
	return symbols
}

func (tokenTypes) Lex(string, io.Reader) (lexer.Lexer, error) {
	return nil, errors.ErrUnsupported
}

// tokenList hands a line's tokens to participle.
type tokenList []lexer.Token

// add appends a token. Its position carries what the terminals need.
func (t *tokenList) add(kind class, text string) {
	*t = append(*t, lexer.Token{Type: tokenType(kind), Value: text, Pos: lexer.Position{Offset: len(*t), Column: int(kind)}})
}

func (t *tokenList) Next() (lexer.Token, error) {
	if len(*t) == 0 {
		return lexer.Token{Type: lexer.EOF}, nil
	}
	token := (*t)[0]
	*t = (*t)[1:]
	return token, nil
}
