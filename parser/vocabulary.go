package parser

import (
	"reflect"
	"slices"
	"sync"
)

// vocabulary is the words and marks that the grammars name. To a grammar all
// other words are alike, so the lexer masks them and a shape never holds one.
type vocabulary struct {
	// literals holds the text of each id from classCount up.
	literals []string
	// words is a hash table with open addressing. Every word of every line is looked
	// up in it, which takes a third of the time that a Go map does.
	words [1 << 13]tokenID
	marks [2][256]tokenID

	grammars []*grammar
	sieves   map[reflect.Type]sieve
}

var theVocabulary = sync.OnceValue(func() *vocabulary {
	v := &vocabulary{literals: make([]string, classCount), sieves: map[reflect.Type]sieve{}}
	for _, family := range families() {
		for _, g := range family.grammars {
			g.role, g.sieve = family.role, v.sieveOf(g.of)
			v.grammars = append(v.grammars, g)
		}
	}
	return v
})

// add returns the id of a grammar's literal, which is a word, a mark, or a mark
// written twice to stand for any run of it.
func (v *vocabulary) add(literal string) tokenID {
	var place *tokenID
	if chars[literal[0]]&isWordChar != 0 {
		place = v.find([]byte(literal))
	} else {
		place = &v.marks[min(len(literal), 2)-1][literal[0]]
	}
	if *place == 0 {
		*place = tokenID(len(v.literals))
		v.literals = append(v.literals, literal)
	}
	return *place
}

// find returns the word's place in the table, or the empty place where it belongs.
func (v *vocabulary) find(text []byte) *tokenID {
	last := len(text) - 1
	hash := (uint32(text[0]) | uint32(text[last/2])<<8 | uint32(text[last])<<16 | uint32(last)<<24) * 0x9e3779b1 >> 19
	for ; ; hash++ {
		if place := &v.words[hash%uint32(len(v.words))]; *place == 0 || v.literals[*place] == string(text) {
			return place
		}
	}
}

func (v *vocabulary) word(text []byte) tokenID {
	if id := *v.find(text); id != 0 {
		return id
	}
	return tokenID(classWord)
}

func (v *vocabulary) mark(c byte, repeated bool) tokenID {
	id := v.marks[0][c]
	if repeated {
		id = v.marks[1][c]
	}
	if id == 0 {
		return tokenID(classPunct)
	}
	return id
}

func (v *vocabulary) classOf(id tokenID) class {
	switch {
	case id < tokenID(classCount):
		return class(id)
	case chars[v.literals[id][0]]&isWordChar != 0:
		return classWord
	}
	return classPunct
}

// startingWith returns the grammars that a line can match if it starts with id.
func (v *vocabulary) startingWith(id tokenID) []*grammar {
	grammars := []*grammar{}
	for _, g := range v.grammars {
		if g.sieve.firstClasses&(1<<v.classOf(id)) != 0 || slices.Contains(g.sieve.firstIDs, id) {
			grammars = append(grammars, g)
		}
	}
	return grammars
}
