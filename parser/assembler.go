package parser

import (
	"github.com/dumpscan/dumpscan/model"
)

// assembler builds the model from typed lines, in order. It is the only part of
// the parser that knows which command, thread and block a line belongs to.
type assembler struct {
	log    *model.Log
	target *model.Target
	stop   *model.Stop
	// state is forgotten when a new target starts.
	state

	block *block
	// listing is the list that the current command is printing, or nil.
	listing *model.Listing
	// elided is set once the current command's output has had a mark of removed lines.
	elided bool
	// gap counts the lines that nothing took since the last one that something did.
	gap int
	// marked is set while applying a line that has a "> " more than the line before
	// it: the current row of a table, or a shortened prompt.
	marked bool
	quotes int

	recognised, sawText        bool
	targetHasFact, stopHasFact bool
	// refusal is why the input cannot be read, whatever else it holds.
	refusal error

	stack   stackBuilder
	sites   siteTable
	strays  strays
	records recorder
	names   map[string]string
	typer   *typer
}

// state is what each family of grammars remembers between lines.
type state struct {
	session     sessionState
	processes   processState
	threads     threadState
	userThreads userThreadState
	mex         mexState
	managed     managedState
	modules     moduleState
	structs     structState
	raw         rawStackState
	waits       waitState
	crash       crashState
	memory      memoryState
	cpu         cpuState
	runtime     runtimeState
	inspect     inspectState
	snapshot    snapshotState
}

// block is a kind of output that runs over several lines. A row that means
// nothing by itself, such as a name and a number, applies only inside its block.
type block struct {
	name string
	// loose is set when free text belongs in the block, so that a line which no
	// grammar takes does not count as not understood.
	loose bool
	// holdsStacks is set when the block goes on after a stack that nothing announced.
	holdsStacks bool
	// end, if not nil, is called when the block is left or starts again.
	end func(*assembler)
}

// foreignBlock is output that is not modelled, but whose rows resemble some that are.
var foreignBlock = &block{name: "other output", loose: true}

func newAssembler(options Options) *assembler {
	a := &assembler{log: &model.Log{}, names: map[string]string{}, typer: newTyper()}
	a.records.emit = options.OnRecord
	a.addTarget(1)
	return a
}

// take adds one line of the input.
func (a *assembler) take(l *line) {
	a.sawText = true
	a.marked, a.quotes = l.quotes > a.quotes, l.quotes
	if a.strays.interrupted != nil && a.resumeInterrupted(l) {
		return
	}
	if !a.dispatch(l) {
		a.stray(l)
	}
}

// dispatch applies the first of the line's readings that fits.
func (a *assembler) dispatch(l *line) bool {
	for _, r := range l.shape.readings {
		before := a.block
		if !r.apply(a, l) {
			continue
		}
		if r.role == roleChatter {
			return true
		}
		if a.strays.excused = 0; a.gap > 0 {
			a.settleStrays(r.role == roleFact && a.block == before)
		}
		if r.role == roleFact {
			a.recognised, a.targetHasFact, a.stopHasFact = true, true, true
		}
		return true
	}
	return false
}

// reread types and applies text as if it stood alone on the given line. It serves
// for a part of a line, such as output glued to a prompt, and for rejoined lines.
func (a *assembler) reread(text []byte, number model.Line) bool {
	if skipBlanks(text, 0) == len(text) || a.strays.depth == maxRereadDepth {
		return false
	}
	a.strays.depth++
	defer func() { a.strays.depth-- }()
	l := line{text: text, number: number}
	l.shape, l.spans = a.typer.typeLine(text, nil)
	return a.dispatch(&l)
}

// in reports whether the assembler is inside the block.
func (a *assembler) in(b *block) bool { return a.block == b }

// enter starts a block, or starts it again, ending the stack and block before it.
func (a *assembler) enter(b *block) {
	a.endStack()
	a.stack.expected = false
	previous := a.block
	a.block = nil
	if previous != nil && previous.end != nil {
		previous.end(a)
	}
	a.block = b
}

// leave ends the current block.
func (a *assembler) leave() { a.enter(nil) }

// startListing makes listing the current one, so that it learns of elisions and of its end.
func (a *assembler) startListing(listing *model.Listing, l *line, filtered bool) {
	*listing = model.Listing{Line: l.number, Filtered: filtered, Elided: a.elided}
	a.listing = listing
}

// intern returns text as a string, without a new copy for each of the many lines
// that repeat an image name or a wait reason.
func (a *assembler) intern(text []byte) string {
	name, ok := a.names[string(text)]
	if !ok {
		name = string(text)
		if len(a.names) < maxShapes {
			a.names[name] = name
		}
	}
	return name
}

// newTarget starts another dump or live session, unless this one is still empty.
func (a *assembler) newTarget(l *line) {
	a.leave()
	if a.targetHasFact {
		a.addTarget(l.number)
	}
}

func (a *assembler) addTarget(at model.Line) {
	a.records.flush()
	a.stop = &model.Stop{Line: at}
	a.target = &model.Target{Line: at, Stops: []*model.Stop{a.stop}}
	a.log.Targets = append(a.log.Targets, a.target)
	a.state, a.listing, a.elided = state{}, nil, false
	a.targetHasFact, a.stopHasFact = false, false
}

// newStop notes that the target has run, so that its threads and locks have changed.
func (a *assembler) newStop(l *line) {
	a.leave()
	a.target.Live = true
	a.session.forgetContext()
	exceptions := a.target.Crash.Exceptions
	for i := len(exceptions) - 1; i >= 0 && !exceptions[i].Resumed; i-- {
		exceptions[i].Resumed = true
	}
	if a.stopHasFact {
		a.stop, a.stopHasFact = &model.Stop{Line: l.number}, false
		a.target.Stops = append(a.target.Stops, a.stop)
	}
}

// sawMode records which debugger wrote the output, unless a prompt or banner has.
func (a *assembler) sawMode(mode model.Mode) {
	if a.target.Mode == "" {
		a.target.Mode = mode
	}
}

// sawAddress infers the architecture from an address's width, unless a banner gave it.
func (a *assembler) sawAddress(narrow bool) {
	switch {
	case a.session.archStated:
	case !narrow && a.target.Arch != model.ARM64:
		a.target.Arch = model.X64
	case a.target.Arch == "":
		a.target.Arch = model.X86
	}
}

func (a *assembler) finish() *model.Log {
	a.settleStrays(false)
	a.leave()
	a.records.flush()
	if last := len(a.log.Targets) - 1; last > 0 && !a.targetHasFact {
		a.log.Targets = a.log.Targets[:last]
	}
	for _, target := range a.log.Targets {
		target.Settle()
		carryIdentities(target)
		findOwners(target)
	}
	return a.log
}
