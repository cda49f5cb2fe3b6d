package parser

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// sieve follows a line through all the grammars at once, at the cost of one table
// look-up for each token. It captures nothing. It tells which grammars are worth
// running, and which lines participle cannot tell apart: those that pass through
// the same steps. Steps are worked out when a line first needs them, and shared by
// every typer.
type sieve struct {
	vocabulary *vocabulary
	first      atomic.Pointer[step]

	mutex sync.Mutex
	steps map[string]*step // by the nodes that they stand on
	made  uint32
	// visited holds, for each node, the id of the last step that reached it.
	visited []uint32
}

// maxSteps bounds the sieve, which starts afresh when it is full. A real log needs a few thousand.
const maxSteps = 1 << 15

// step is the set of nodes that took a line's latest token.
type step struct {
	id uint32
	// settled is set when no further token can change anything.
	settled bool
	// named is set when some node took the token as a literal.
	named bool
	// byLiteral is a hash table of the literals that can come next. Any other token goes by its class.
	byLiteral []edge
	byClass   [classCount]atomic.Pointer[step]

	ahead []nodeID
	// complete lists the grammars that can end here, in the order of [families].
	complete []*grammar
	// narrowed is the first step for those grammars alone.
	narrowed atomic.Pointer[step]
}

type edge struct {
	literal tokenID
	to      atomic.Pointer[step]
}

var theSieve = sync.OnceValue(func() *sieve {
	v := theVocabulary()
	s := &sieve{vocabulary: v, visited: make([]uint32, len(v.nodes))}
	s.restart()
	return s
})

func (s *sieve) restart() {
	s.steps = map[string]*step{}
	s.first.Store(s.stepBefore(s.vocabulary.grammars))
}

// edge returns the literal's place in the step's table, or the empty place where it belongs.
func (from *step) edge(literal tokenID) *edge {
	for i := int(literal); ; i++ {
		if e := &from.byLiteral[i&(len(from.byLiteral)-1)]; e.literal == literal || e.literal == 0 {
			return e
		}
	}
}

// after returns the step that a token leads to.
func (s *sieve) after(from *step, id tokenID) *step {
	place := &from.byClass[s.vocabulary.classOf(id)]
	if id >= tokenID(classCount) {
		if e := from.edge(id); e.literal != 0 {
			place = &e.to
		}
	}
	if to := place.Load(); to != nil {
		return to
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var took []nodeID
	for _, at := range from.ahead {
		if n := &s.vocabulary.nodes[at]; n.literal == id && id != 0 || n.classes&(1<<s.vocabulary.classOf(id)) != 0 {
			took = append(took, at)
		}
	}
	if len(s.steps) >= maxSteps {
		s.restart()
	}
	place.Store(s.stepOn(took, false))
	return place.Load()
}

// narrow returns the first step for the grammars that are complete at last.
func (s *sieve) narrow(last *step) *step {
	if last.narrowed.Load() == nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		last.narrowed.Store(s.stepBefore(last.complete))
	}
	return last.narrowed.Load()
}

func (s *sieve) stepBefore(grammars []*grammar) *step {
	entries := make([]nodeID, len(grammars))
	for i, g := range grammars {
		entries[i] = g.entry
	}
	return s.stepOn(entries, true)
}

// stepOn returns the step that stands just after the nodes, or just before them.
func (s *sieve) stepOn(on []nodeID, before bool) *step {
	key := make([]byte, 0, 4*len(on)+1)
	for _, at := range on {
		key = binary.LittleEndian.AppendUint32(key, uint32(at))
	}
	if before {
		key = append(key, 0)
	}
	if known := s.steps[string(key)]; known != nil {
		return known
	}
	s.made++
	made := &step{id: s.made, settled: !before}
	for _, at := range on {
		if before {
			s.reach(made, at)
			continue
		}
		n := &s.vocabulary.nodes[at]
		made.settled, made.named = made.settled && n.takesRest, made.named || n.literal != 0
		for _, next := range n.next {
			s.reach(made, next)
		}
	}
	slices.Sort(made.ahead)
	slices.SortFunc(made.complete, func(a, b *grammar) int { return int(a.entry - b.entry) })
	made.listLiterals(s.vocabulary.nodes)
	s.steps[string(key)] = made
	return made
}

// reach adds to a new step whatever lies at a node, or beyond it if it is a junction.
func (s *sieve) reach(made *step, at nodeID) {
	if s.visited[at] == made.id {
		return
	}
	s.visited[at] = made.id
	switch n := &s.vocabulary.nodes[at]; {
	case n.ends != nil:
		made.complete = append(made.complete, n.ends)
	case n.literal != 0 || n.classes != 0:
		made.ahead = append(made.ahead, at)
	default:
		for _, next := range n.next {
			s.reach(made, next)
		}
	}
}

func (made *step) listLiterals(nodes []node) {
	var literals []tokenID
	for _, at := range made.ahead {
		if nodes[at].literal != 0 {
			literals = append(literals, nodes[at].literal)
		}
	}
	slices.Sort(literals)
	literals = slices.Compact(literals)
	made.byLiteral = make([]edge, 1<<bits.Len(uint(2*len(literals))))
	for _, literal := range literals {
		made.edge(literal).literal = literal
	}
}
