package parser

import "github.com/dumpscan/dumpscan/model"

var inversionBlock = &block{name: "!deadlock", loose: true}

func inversionGrammars() []*grammar {
	return []*grammar{form[inversionHeader](), form[inversionThread](), form[inversionLock](), form[inversionSite]()}
}

// inversionHeader starts Driver Verifier's !deadlock.
//
//	Deadlock detected (2 resources in 2 threads):
type inversionHeader struct {
	Threads num `parser:"'Deadlock' 'detected' '(' Num Word 'in' @@ Word ')' ':'?"`
}

func (*inversionHeader) apply(a *assembler, l *line) bool {
	a.enter(inversionBlock)
	a.sawMode(model.KernelMode)
	a.stop.Waits.Inversions = append(a.stop.Waits.Inversions, &model.Inversion{Line: l.number})
	return true
}

// inversion returns the one being read, or nil.
func (a *assembler) inversion() *model.Inversion {
	if all := a.stop.Waits.Inversions; a.in(inversionBlock) {
		return all[len(all)-1]
	}
	return nil
}

// inversionThread is a thread. The short form gives its locks and its address on separate lines.
//
//	Thread 0 (8D14F750) took locks in the following order:
//	Thread 0: A B
//	Thread 0 = 8d14f750
type inversionThread struct {
	Number  short  `parser:"'Thread' @@"`
	Address addr   `parser:"( ('(' | '=') @@ (')' 'took' 'locks' 'in' 'the' 'following' 'order' ':')?"`
	Locks   []word `parser:"| ':' @@+ )"`
}

func (g *inversionThread) apply(a *assembler, l *line) bool {
	inversion, number := a.inversion(), g.Number.count(l)
	if inversion == nil || number > len(inversion.Threads) {
		return false
	}
	if number == len(inversion.Threads) {
		inversion.Threads = append(inversion.Threads, model.LockOrder{Line: l.number})
	}
	t := &inversion.Threads[number]
	fill(&t.Thread, g.Address.address(l))
	for _, label := range g.Locks {
		t.Taken = append(t.Taken, model.TakenLock{Label: label.text(l)})
	}
	return true
}

// inversionLock is a step of the long form, or the key to the short one.
//
//	Lock B -- vendor!GlobalLock (Spinlock)
//	Lock A =   bba2af30 Type 'Spinlock'
type inversionLock struct {
	Label word  `parser:"'Lock' @@"`
	IsKey bool  `parser:"('--' | '-' | @'=')"`
	Name  piece `parser:"@@"`
	Type  tail  `parser:"@@?"`
}

func (g *inversionLock) apply(a *assembler, l *line) bool {
	inversion := a.inversion()
	if inversion == nil || len(inversion.Threads) == 0 {
		return false
	}
	lock := model.TakenLock{Label: g.Label.text(l), Name: g.Name.text(l)}
	if last := &inversion.Threads[len(inversion.Threads)-1]; !g.IsKey {
		last.Taken = append(last.Taken, lock)
		return true
	}
	const mostLocks = 32 // Driver Verifier's own limit
	for _, t := range inversion.Threads[:min(len(inversion.Threads), mostLocks)] {
		for i := range t.Taken[:min(len(t.Taken), mostLocks)] {
			if t.Taken[i].Label == lock.Label {
				t.Taken[i] = lock
			}
		}
	}
	return true
}

// inversionSite is the first frame of the stack that took a lock.
//
//	Stack:   vendor!QueueBuffers+0x2D
type inversionSite struct {
	Site symbol `parser:"'Stack' ':' @@"`
}

func (g *inversionSite) apply(a *assembler, l *line) bool {
	inversion := a.inversion()
	if inversion == nil || len(inversion.Threads) == 0 {
		return false
	}
	if taken := inversion.Threads[len(inversion.Threads)-1].Taken; len(taken) > 0 {
		taken[len(taken)-1].Site = a.site(g.Site.bytes(l))
	}
	return true
}
