package parser

import (
	"go/ast"
	goparser "go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryGrammarBuilds(t *testing.T) {
	for _, g := range theVocabulary().grammars {
		t.Run(g.of.Name(), func(t *testing.T) {
			// Building panics on a bad tag. No form of line is a lone run of unlexed text.
			var tokens tokenList
			if tokens.add(classText, ""); readingsOf([]*grammar{g}, tokens) != nil {
				t.Error("it takes any line")
			}
		})
	}
}

// A literal such as 'be' or 'a:b' could never match, as the lexer makes a number or several tokens of it.
func TestEveryLiteralIsOneToken(t *testing.T) {
	v := theVocabulary()
	for id, literal := range v.literals[classCount:] {
		if ids, _ := v.lex([]byte(literal), nil, nil); !slices.Equal(ids, []tokenID{tokenID(classCount) + tokenID(id)}) {
			t.Errorf("%q lexes as %v", literal, ids)
		}
	}
	if len(v.literals) > len(v.words)/2 {
		t.Errorf("%d literals crowd a table of %d", len(v.literals), len(v.words))
	}
}

func TestEveryGrammarIsListed(t *testing.T) {
	listed := map[string]bool{}
	for _, g := range theVocabulary().grammars {
		listed[g.of.Name()] = true
	}
	paths, _ := filepath.Glob("*.go")
	found := 0
	for _, path := range paths {
		file, err := goparser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			method, ok := declaration.(*ast.FuncDecl)
			if !ok || method.Recv == nil || method.Name.Name != "apply" || strings.HasSuffix(path, "_test.go") {
				continue
			}
			if pointer, ok := method.Recv.List[0].Type.(*ast.StarExpr); ok {
				if found++; !listed[pointer.X.(*ast.Ident).Name] {
					t.Errorf("%s has an apply method, and is in no family", pointer.X)
				}
			}
		}
	}
	if found == 0 {
		t.Error("no grammar was found in the source")
	}
}
