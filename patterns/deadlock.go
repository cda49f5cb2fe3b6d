package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/waitgraph"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var deadlock = Detector{
	ID:        "deadlock",
	Title:     "Threads wait for each other in a circle",
	Catalogue: "Deadlock",
	Explanation: `Each thread of a cycle holds a lock, or owes a reply, that the one before it waits for, so none can ever go
on. The cycle can mix every kind of lock, ALPC and LPC calls, and waits for threads to exit. Where the log
does not print which lock a thread waits for, it is inferred from the stack's arguments or by elimination,
and the finding is no more than likely. So it is when a lock's owner calls a window whose thread wants that lock.
Make the code take the locks in one order.`,
	LookAlikes: `A thread that enters again a critical section, mutex or monitor that it owns. Locks that have waiters while no
stack shows their owners waiting. A call to a process none of whose threads is known to serve it.`,
	Severity: Error,
	Needs:    []*Need{needLocks, needSyncBlocks, needKernelThreads},
	PerStop:  true,
	Run:      findDeadlocks,
}

// mostMembers is how many threads of a cycle are told one by one.
const mostMembers = 6

func findDeadlocks(p *Pass) {
	g := waitGraph.of(p)
	for _, root := range g.Roots {
		if root.Cycle != nil {
			p.explainRoot(root, reportCycle(p, root))
		}
	}
	for _, kind := range []model.LockKind{model.CriticalSection, model.Monitor} {
		findProbableCycle(p, g, kind)
	}
	for _, root := range g.Roots {
		if root.Thread != nil {
			findWindowCycle(p, root)
		}
	}
	for _, inversion := range p.Stop.Waits.Inversions {
		reportInversion(p, inversion)
	}
}

func reportCycle(p *Pass, root *waitgraph.Root) *Finding {
	s, cycle := newHangStory(p), root.Cycle
	var signatures []string
	for i, t := range cycle {
		s.doubt(t.Wait.Guessed())
		signatures = append(signatures, s.memberSignature(t))
		if i >= mostMembers {
			continue
		}
		held, a := cycle[(i+len(cycle)-1)%len(cycle)].Wait.On, s.activity(t.Thread)
		a.Phrase = waitgraph.WaitsFor(t.Thread, t.Wait.On.String())
		if len(cycle) == 1 {
			a.Phrase = waitgraph.WaitsFor(t.Thread, "it again")
		}
		s.say("%s %s and %s", t, keeping(held), a)
		s.cite(held.Main.Line, t.Wait.Line)
		s.suggest(p.bestStackCommand(t.Thread))
		if a.Site != nil && s.Blame == nil && p.frames.IsThirdParty(a.Site) {
			s.Blame = p.blame(a.Site)
		}
	}
	s.doubt(!slices.ContainsFunc(cycle, func(t *waitgraph.Thread) bool { return !t.Wait.On.IsMessage() }))
	if s.Summary = nameThreads(cycle) + " wait for each other"; len(cycle) == 1 {
		s.Summary = fmt.Sprintf("%s waits for %s that it holds itself", words.Capital(cycle[0].String()), waitgraph.WithArticle(string(cycle[0].Wait.On.Kind)))
	}
	if root.Blocked > 0 {
		s.Summary += fmt.Sprintf(", with %s behind", strings.Replace(root.Toll(), " thread", " more thread", 1))
	}
	if rest := len(cycle) - mostMembers; rest > 0 {
		s.say("the cycle goes on through %s; \"dumpscan waits\" shows it", words.Count(rest, "more thread"))
	}
	for _, t := range cycle[:min(len(cycle), maxSubjects)] {
		s.about(threadSubject(t.Thread))
	}
	for _, t := range cycle[:min(len(cycle), maxSubjects)] {
		s.about(objectSubject(t.Wait.On))
		s.cite(t.Wait.On.Line, t.Line)
	}
	s.nameTree(root)
	s.Signature = sortedSignature(signatures)
	return p.Report(s.Finding)
}

// memberSignature names a thread's part in a cycle: by its code, or else by the lock's name.
func (s *hangStory) memberSignature(t *waitgraph.Thread) string {
	if place := s.threadSignature(t.Thread); place != "" {
		return joinSignature(string(t.Wait.On.Kind), place)
	}
	return lockSignature(t.Wait.On)
}

// sortedSignature is the same wherever a cycle is entered.
func sortedSignature(parts []string) string {
	slices.Sort(parts)
	parts = slices.Compact(parts)
	return strings.Join(parts[:min(len(parts), mostMembers)], " & ")
}

// nameThreads is "Threads 4 (a3) and 6 (a9)".
func nameThreads(threads []*waitgraph.Thread) string {
	names := make([]string, len(threads))
	for i, t := range threads {
		names[i] = strings.TrimPrefix(t.String(), "thread ")
	}
	return words.Agree(len(threads), "Thread ", "Threads ") + words.List(names, 3)
}

// findProbableCycle looks at the owners of wanted locks that themselves wait for a
// lock of that kind, when the log does not say which. If that is all of the owners,
// some of them must form a cycle. If one is seen at other work, all may be behind it.
func findProbableCycle(p *Pass, g *waitgraph.Graph, kind model.LockKind) {
	if p.Target.Mode == model.KernelMode {
		return // the locks of different processes are not each other's candidates
	}
	var stuck []*waitgraph.Thread
	s := newHangStory(p)
	s.Severity, s.Confidence = Warning, Likely
	for _, root := range g.Roots {
		if !slices.ContainsFunc(root.Objects, func(o *waitgraph.Object) bool { return o.Kind == waitgraph.Kind(kind) && o.Unnamed > 0 }) {
			continue
		}
		switch t := root.Thread; {
		case t == nil:
			return
		case g.Entering(t.Thread) != nil && g.Entering(t.Thread).Kind == kind:
			stuck = append(stuck, t)
		case t.Doing() != nil || t.Wanted()[0].Main.Gone:
			return
		default:
			s.Confidence = Possible
		}
	}
	if len(stuck) < 2 {
		return
	}
	s.Summary = fmt.Sprintf("%s each hold a wanted %s and wait for another, so they are probably deadlocked", nameThreads(stuck), kind)
	var signatures []string
	for i, t := range stuck {
		signatures = append(signatures, joinSignature(string(kind), s.threadSignature(t.Thread)))
		if s.about(threadSubject(t.Thread)); i < mostMembers {
			e, held := g.Entering(t.Thread), t.Wanted()[0]
			s.say("%s %s and %s", t, keeping(held), s.activity(t.Thread))
			s.cite(held.Main.Line, e.Trace.FrameLine(e.Frame))
			s.suggest(p.identifyCommands(e)...)
		}
	}
	for _, t := range stuck {
		s.nameTree(t.Root)
	}
	s.Signature = sortedSignature(signatures)
	f := p.Report(s.Finding)
	for _, t := range stuck {
		p.explainRoot(t.Root, f)
	}
}

// findWindowCycle looks for a thread that calls a window's thread while it holds what that
// thread waits for. The log does not say whose window it calls, so the cycle is not certain.
func findWindowCycle(p *Pass, root *waitgraph.Root) {
	s, caller := newHangStory(p), root.Thread
	a := s.activity(caller.Thread)
	if a.Awaits != waitgraph.UIThread && a.Awaits != waitgraph.Window {
		return
	}
	for _, o := range caller.Wanted() {
		i := slices.IndexFunc(o.Waits, func(w *waitgraph.Wait) bool {
			return !w.Routine && w.Thread.Process == caller.Process && anyTraceHas(p, w.Thread.Thread, windowProcedures)
		})
		if i < 0 {
			continue
		}
		w := o.Waits[i]
		if s.Severity, s.Confidence = Warning, Likely; a.Awaits == waitgraph.Window {
			s.Confidence = Possible
		}
		s.Summary = nameThreads([]*waitgraph.Thread{caller, w.Thread}) + " probably wait for each other, through a window"
		s.say("%s %s and %s", caller, keeping(o), a)
		s.say("%s is handling a window's message, and %s", w.Thread, s.activity(w.Thread.Thread))
		s.say("if that is the window being called, neither can go on: call it after releasing the lock, or post instead")
		s.about(threadSubject(caller.Thread), threadSubject(w.Thread.Thread))
		s.citeObject(o, w)
		s.cite(frameLine(a.Trace, a.Frame))
		s.suggest(p.bestStackCommand(caller.Thread), p.bestStackCommand(w.Thread.Thread))
		s.nameTree(root)
		s.Blame, s.Signature = p.blame(a.Site), joinSignature("window", s.threadSignature(caller.Thread), s.memberSignature(w.Thread))
		p.explainRoot(root, p.Report(s.Finding))
		return
	}
}

func reportInversion(p *Pass, inversion *model.Inversion) {
	s := newHangStory(p)
	s.Summary = "Driver Verifier saw locks taken in an order that can deadlock"
	s.cite(inversion.Line)
	s.suggest("!deadlock 1")
	var signatures []string
	for _, t := range inversion.Threads {
		var steps []string
		for _, lock := range t.Taken {
			step := cmp.Or(lock.Name, "lock "+lock.Label)
			if lock.Site != nil {
				step += " in " + lock.Site.Name()
				signatures, s.Blame = append(signatures, knowledge.SiteSignature(lock.Site)), cmp.Or(s.Blame, p.blame(lock.Site))
			}
			steps = append(steps, step)
		}
		thread := &model.Thread{ThreadRef: model.ThreadRef{Address: t.Thread}}
		if s.cite(t.Line); len(steps) > 0 {
			s.say("%s took %s", threadName(thread), strings.Join(steps, ", then "))
		}
		s.about(threadSubject(thread))
	}
	if s.Blame != nil {
		s.suggest(moduleCommand(s.Blame.Module))
	}
	s.Signature = joinSignature("lock order", sortedSignature(signatures))
	// The short form of the same report may have come before.
	found := p.Found("deadlock")
	if n := len(found); n > 0 && len(s.Subjects) > 0 && found[n-1].Summary == s.Summary && slices.Equal(found[n-1].Subjects, s.Subjects) {
		return
	}
	p.Report(s.Finding)
}
