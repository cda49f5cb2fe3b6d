package parser

import (
	"reflect"
	"slices"
	"strings"
)

// node is a place in a grammar. The nodes of all grammars form one network, worked
// out from their participle tags so that it cannot disagree with them. It has a
// path for every way in which participle can try a line, and a few more.
type node struct {
	// A node takes one token: its literal, or any of its classes. One with neither
	// is only a junction.
	literal tokenID
	classes classSet
	// takesRest is set on the nodes of a tail, after which no token matters.
	takesRest bool
	// ends is the grammar that is complete here, or nil.
	ends *grammar
	next []nodeID
}

type nodeID int32

// stretch is the part of the network that one expression makes.
type stretch struct{ entry, exit nodeID }

// network adds the grammar to the vocabulary's network, and returns its first node.
func (v *vocabulary) network(g *grammar) nodeID {
	whole := v.stretchOf(g.of)
	v.link(whole.exit, v.addNode(node{ends: g}).entry)
	return whole.entry
}

func (v *vocabulary) addNode(n node) stretch {
	id := nodeID(len(v.nodes))
	v.nodes = append(v.nodes, n)
	return stretch{id, id}
}

func (v *vocabulary) link(from, to nodeID) { v.nodes[from].next = append(v.nodes[from].next, to) }

func (v *vocabulary) stretchOf(t reflect.Type) stretch {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	switch leaf := reflect.Zero(t).Interface().(type) {
	case tail:
		rest := v.addNode(node{classes: allClasses, takesRest: true})
		v.link(rest.exit, rest.entry)
		return rest
	case terminal:
		return v.addNode(node{classes: leaf.classes()})
	}
	return (&tagReader{vocabulary: v, fields: slices.Collect(t.Fields())}).alternatives()
}

// tagReader walks the participle tags of one struct, adding their nodes and
// literals to the vocabulary. It trusts their syntax, which participle checks.
type tagReader struct {
	*vocabulary
	fields []reflect.StructField
	tag    string
	field  reflect.Type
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

// around puts junctions before and after inner.
func (r *tagReader) around(inner stretch) stretch {
	outer := stretch{r.addNode(node{}).entry, r.addNode(node{}).exit}
	r.link(outer.entry, inner.entry)
	r.link(inner.exit, outer.exit)
	return outer
}

func (r *tagReader) alternatives() stretch {
	s := r.sequence()
	if r.peek() == '|' {
		s = r.around(s)
	}
	for r.accept("|") {
		other := r.sequence()
		r.link(s.entry, other.entry)
		r.link(other.exit, s.exit)
	}
	return s
}

func (r *tagReader) sequence() stretch {
	s := r.term()
	for c := r.peek(); c != 0 && c != '|' && c != ')'; c = r.peek() {
		next := r.term()
		r.link(s.exit, next.entry)
		s.exit = next.exit
	}
	return s
}

func (r *tagReader) term() stretch {
	s := r.atom()
	c := r.peek()
	if c == '+' || c == '*' {
		r.link(s.exit, s.entry)
	}
	if c == '?' || c == '*' {
		s = r.around(s)
		r.link(s.entry, s.exit)
	}
	if strings.IndexByte("+*?!", c) >= 0 {
		r.tag = r.tag[1:]
	}
	return s
}

// aside adds a dead end for tokens that participle looks at without taking them.
func (r *tagReader) aside(looked, taken stretch) stretch {
	s := r.around(taken)
	r.link(s.entry, looked.entry)
	return s
}

func (r *tagReader) atom() stretch {
	switch {
	case r.accept("@@"):
		return r.stretchOf(r.field)
	case r.accept("@"):
		return r.atom()
	case r.accept("~"):
		return r.aside(r.atom(), r.addNode(node{classes: allClasses}))
	case r.accept("(?="), r.accept("(?!"):
		defer r.accept(")")
		return r.aside(r.alternatives(), r.addNode(node{}))
	case r.accept("("):
		defer r.accept(")")
		return r.alternatives()
	case r.peek() == '\'' || r.peek() == '"':
		literal, rest, _ := strings.Cut(r.tag[1:], r.tag[:1])
		r.tag = rest
		return r.addNode(node{literal: r.add(literal)})
	}
	end := max(1, skip([]byte(r.tag), 0, isWordChar))
	name := r.tag[:end]
	r.tag = r.tag[end:]
	return r.addNode(node{classes: tokenNames[name]}) // EOF has no classes: a junction
}
