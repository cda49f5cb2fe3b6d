package parser

import (
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// gcRootState follows !gcroot.
type gcRootState struct {
	// root names the root of the paths that come next, from line.
	root string
	line model.Line
	// path is the one being read, or nil between two.
	path *model.RootPath
}

var gcRootBlock = &block{name: "!gcroot", loose: true}

// A leaked object can have thousands of roots, and a linked list makes a path of millions.
const (
	maxRootPaths  = 64
	maxRootLength = 32
)

func gcRootGrammars() []*grammar {
	return []*grammar{form[rootKindLine](), form[rootPlaceLine](), form[rootStep](), form[oldRootStep](), form[rootTotal]()}
}

func (a *assembler) startRoot(l *line, root string) {
	a.enter(gcRootBlock)
	a.memory.roots = gcRootState{root: root, line: l.number}
}

// rootKindLine heads the roots of one kind.
//
//	Thread 1a2c:    HandleTable:    Finalizer Queue:
type rootKindLine struct {
	Thread    num  `parser:"( 'Thread' @@"`
	Finalizer bool `parser:"| @'Finalizer' 'Queue' | 'HandleTable' ) ':'"`
}

func (g *rootKindLine) apply(a *assembler, l *line) bool {
	switch {
	case g.Finalizer:
		a.startRoot(l, "finalizer queue")
	case !g.Thread.ok():
		a.startRoot(l, "handle")
	case len(a.session.commands) == 0 || a.ran("!gcroot") || a.in(gcRootBlock):
		a.startRoot(l, "thread "+g.Thread.id(l).String())
	default:
		return false
	}
	return true
}

// rootPlaceLine is the handle, frame or register that holds a path.
//
//	00000000001217e8 (pinned handle)
//	000000000023e8d0 000007fe9a2d01f5 Shop.Program.Main(System.String[])
//	000000000023e950 0000000077a1135a [HelperMethodFrame: 000000000023e950] System.Threading.Monitor.Enter(System.Object)
//	rbp+20: 000000000023e8f0
type rootPlaceLine struct {
	Handle   []piece `parser:"Num ( '(' ((?! ')' | ',') @@)+ (~')')* ')'"`
	Method   dotted  `parser:"| Num @@"`
	Helper   tail    `parser:"| Num? '[' @@ )"`
	Register piece   `parser:"| (?= Symbol | Word) @@ (('+' | '-') Num)? ':' Num? ('(' Word ')')*"`
}

func (g *rootPlaceLine) apply(a *assembler, l *line) bool {
	if handle := join(l, g.Handle); strings.HasSuffix(handle, " handle") && len(g.Handle) <= 3 {
		a.startRoot(l, handle)
		return true
	}
	// Without "Thread" before it, a frame is the start of a stack.
	if s := &a.memory.roots; !a.in(gcRootBlock) || (g.Method.ok() || g.Helper.ok()) && !strings.HasPrefix(s.root, "thread") {
		return false
	}
	a.memory.roots.path = nil
	return true
}

// rootStep is one object on a path.
//
//	-> 0000000012a11018 System.Object[]
//	-> 01f2ad40a0c8     Shop.Cache (static variable: Shop.Cache.s_instance)
type rootStep struct {
	Address addr `parser:"'-' '>' @@"`
	Type    tail `parser:"@@"`
}

func (g *rootStep) apply(a *assembler, l *line) bool {
	if !a.in(gcRootBlock) {
		if !a.ran("!gcroot") && !isTypeName(g.Type.bytes(l)) {
			return false
		}
		a.startRoot(l, "")
	}
	name, note, _ := strings.Cut(g.Type.text(l), " (")
	object := model.ManagedObject{Line: l.number, Address: g.Address.address(l), Type: name}
	if field, ok := strings.CutPrefix(note, "static variable: "); ok {
		object.Static = strings.TrimSuffix(field, ")")
	}
	a.addToRootPath(object)
	return true
}

// oldRootStep is an object on a path in CLR 2, where the first has its root before it.
//
//	DOMAIN(0015D3B8):HANDLE(Pinned):3913f0:Root:02d81010(System.Object[])->
//	ESP:12f3d4:Root:01d81bd8(Shop.Cache)->
//	01d81c00(System.Collections.ArrayList)
type oldRootStep struct {
	Handle    word `parser:"( ( 'DOMAIN' '(' Num ')' ':' 'HANDLE' '(' @@ ')' ':' Num"`
	Finalizer bool `parser:"| @'Finalizer' 'queue'"`
	Register  word `parser:"| (?= Word) @@ (':' Num)? ) ':' 'Root' ':' )?"`
	Address   addr `parser:"@@"`
	Type      tail `parser:"'(' (?= Word | Dotted) @@"`
}

func (g *oldRootStep) apply(a *assembler, l *line) bool {
	switch {
	case g.Handle.ok():
		a.startRoot(l, strings.ToLower(g.Handle.text(l))+" handle")
	case g.Finalizer:
		a.startRoot(l, "finalizer queue")
	case g.Register.ok():
		a.startRoot(l, "thread")
	case !a.in(gcRootBlock) || a.memory.roots.path == nil:
		return false
	}
	name := strings.TrimSuffix(strings.TrimSuffix(g.Type.text(l), "->"), ")")
	a.addToRootPath(model.ManagedObject{Line: l.number, Address: g.Address.address(l), Type: name})
	return true
}

func (a *assembler) addToRootPath(object model.ManagedObject) {
	s, paths := &a.memory.roots, &a.target.Memory.RootPaths
	if s.path == nil {
		a.sawMode(model.UserMode)
		if s.path = (&model.RootPath{Line: s.line, Root: s.root}); len(*paths) < maxRootPaths {
			*paths = append(*paths, s.path)
		}
	}
	objects := s.path.Objects
	if len(objects) > 0 && objects[len(objects)-1].Type == object.Type {
		return
	}
	if len(objects) == maxRootLength {
		objects = slices.Delete(objects, maxRootLength/2, maxRootLength/2+1)
	}
	s.path.Objects = append(objects, object)
}

// rootTotal ends the output.
//
//	Found 2 unique roots (run '!GCRoot -all' to see all roots).
type rootTotal struct {
	Rest tail `parser:"'Found' Num (',' Num)* 'unique'? 'roots' @@?"`
}

func (*rootTotal) apply(a *assembler, _ *line) bool {
	a.leave()
	return true
}
