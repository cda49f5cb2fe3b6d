package parser

import (
	"reflect"
	"slices"
	"strings"
)

// sieve is a cheap test that a line must pass to be worth a grammar's time. It is
// worked out from the grammar's own tags, so it cannot disagree with them.
type sieve struct {
	// The first token must be one of these literals, or in one of these classes.
	firstIDs     []tokenID
	firstClasses classSet
	// Every one of these literals, and a token from each of these sets, must occur.
	neededIDs     []tokenID
	neededClasses []classSet
	// optional is set when the expression can match no tokens at all.
	optional bool
}

func (s *sieve) admits(ids []tokenID, present classSet) bool {
	for _, set := range s.neededClasses {
		if present&set == 0 {
			return false
		}
	}
	for _, id := range s.neededIDs {
		if !slices.Contains(ids, id) {
			return false
		}
	}
	return true
}

// tagReader walks the participle tags of one struct, adding their literals to the
// vocabulary. It trusts their syntax, which participle checks.
type tagReader struct {
	vocabulary *vocabulary
	fields     []reflect.StructField
	tag        string
	field      reflect.Type
}

func (v *vocabulary) sieveOf(t reflect.Type) sieve {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if known, ok := v.sieves[t]; ok {
		return known
	}
	var s sieve
	if leaf, ok := reflect.Zero(t).Interface().(terminal); ok {
		s = classSieve(leaf.classes())
	} else {
		s = (&tagReader{vocabulary: v, fields: slices.Collect(t.Fields())}).alternatives()
	}
	v.sieves[t] = s
	return s
}

func classSieve(set classSet) sieve {
	return sieve{firstClasses: set, neededClasses: []classSet{set}}
}

// peek returns the next character of the tags, or 0 at their end.
func (r *tagReader) peek() byte {
	for r.tag = strings.TrimLeft(r.tag, " "); r.tag == ""; r.tag = strings.TrimLeft(r.tag, " ") {
		if len(r.fields) == 0 {
			return 0
		}
		r.tag, r.field, r.fields = r.fields[0].Tag.Get("parser"), r.fields[0].Type, r.fields[1:]
	}
	return r.tag[0]
}

func (r *tagReader) accept(text string) bool {
	r.peek()
	var found bool
	r.tag, found = strings.CutPrefix(r.tag, text)
	return found
}

func (r *tagReader) alternatives() sieve {
	s := r.sequence()
	for r.accept("|") {
		other := r.sequence()
		s.firstIDs = append(s.firstIDs, other.firstIDs...)
		s.firstClasses |= other.firstClasses
		s.optional = s.optional || other.optional
		s.neededIDs = slices.DeleteFunc(s.neededIDs, func(id tokenID) bool { return !slices.Contains(other.neededIDs, id) })
		if len(s.neededClasses) > 0 && len(other.neededClasses) > 0 {
			s.neededClasses = []classSet{s.neededClasses[0] | other.neededClasses[0]}
		} else {
			s.neededClasses = nil
		}
	}
	return s
}

func (r *tagReader) sequence() sieve {
	s := sieve{optional: true}
	for c := r.peek(); c != 0 && c != '|' && c != ')'; c = r.peek() {
		term := r.atom()
		if r.accept("?") || r.accept("*") {
			term.optional, term.neededIDs, term.neededClasses = true, nil, nil
		} else if r.accept("!") {
			term.optional = false
		}
		r.accept("+")
		if s.optional {
			s.firstIDs = append(s.firstIDs, term.firstIDs...)
			s.firstClasses |= term.firstClasses
		}
		s.optional = s.optional && term.optional
		s.neededIDs = append(s.neededIDs, term.neededIDs...)
		s.neededClasses = append(s.neededClasses, term.neededClasses...)
	}
	return s
}

func (r *tagReader) atom() sieve {
	switch {
	case r.accept("@@"):
		return r.vocabulary.sieveOf(r.field)
	case r.accept("@"):
		return r.atom()
	case r.accept("~"):
		r.atom()
		return classSieve(allClasses)
	case r.accept("(?="), r.accept("(?!"):
		r.alternatives()
		r.accept(")")
		return sieve{optional: true}
	case r.accept("("):
		s := r.alternatives()
		r.accept(")")
		return s
	case r.peek() == '\'' || r.peek() == '"':
		literal, rest, _ := strings.Cut(r.tag[1:], r.tag[:1])
		r.tag = rest
		id := r.vocabulary.add(literal)
		return sieve{firstIDs: []tokenID{id}, neededIDs: []tokenID{id}}
	}
	end := max(1, skip([]byte(r.tag), 0, isWordChar))
	name := r.tag[:end]
	r.tag = r.tag[end:]
	if name == "EOF" {
		return sieve{optional: true}
	}
	return classSieve(tokenNames[name])
}
