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

// hangStory is a finding about waits, as it is being put together.
type hangStory struct {
	Finding
	p *Pass
	g *waitgraph.Graph
}

func newHangStory(p *Pass) *hangStory { return &hangStory{p: p, g: waitGraph.of(p)} }

func (s *hangStory) say(format string, args ...any) {
	s.Details = append(s.Details, words.Capital(fmt.Sprintf(format, args...))+".")
}

func (s *hangStory) cite(lines ...model.Line) { s.Evidence = append(s.Evidence, cite(lines...)...) }

func (s *hangStory) suggest(commands ...Command) { s.Next = append(s.Next, commands...) }

func (s *hangStory) about(subjects ...Subject) { s.Subjects = append(s.Subjects, subjects...) }

// doubt lowers the confidence when an edge was inferred.
func (s *hangStory) doubt(inferred bool) {
	if inferred && s.Confidence == "" {
		s.Confidence = Likely
	}
}

// threadsWait is "1 thread waits" or "9 threads wait".
func threadsWait(n int) string { return words.Count(n, "thread") + words.Agree(n, " waits", " wait") }

func objectSubject(o *waitgraph.Object) Subject {
	switch {
	case o.Lock != nil:
		return Subject{Kind: LockSubject, Address: o.Address, Name: cmp.Or(o.Lock.Name, string(o.Kind))}
	case o.IRP != nil:
		return Subject{Kind: IRPSubject, Address: o.Address}
	case o.IsMessage():
		return Subject{Kind: ObjectSubject, Address: o.Address, Name: string(o.Kind)}
	}
	return processSubject(o.Process)
}

// lockSignature names an object in words that last: a mutex's name can hold an id.
func lockSignature(o *waitgraph.Object) string {
	switch {
	case o.Process != nil:
		return string(o.Kind) + " " + imageKey(o.Process.Image)
	case o.Name == "" || o.Kind == waitgraph.Kind(model.Mutex):
		return string(o.Kind)
	}
	name, _, _ := strings.Cut(o.Name, "+0x")
	return string(o.Kind) + " " + strings.ToLower(name)
}

// threadSignature names what a thread is doing, or else whose it is.
func (s *hangStory) threadSignature(t *model.Thread) string {
	if trace := t.Doing(); trace != nil {
		return s.p.frames.Signature(trace.Stack, 0)
	}
	if site := s.g.Activity(t).Site; site != nil {
		return knowledge.SiteSignature(site)
	}
	return imageKey(t.Image)
}

func joinSignature(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// activity is what the thread is doing, in the user's own module if it is on the stack.
func (s *hangStory) activity(t *model.Thread) waitgraph.Activity {
	a := s.g.Activity(t)
	if a.Frame >= 0 {
		a.Frame = s.p.culprit(a.Trace.Stack, 0)
		a.Site = a.Trace.Stack.Sites[a.Frame]
	}
	return a
}

// tellHolder says what the thread that keeps others waiting is doing, and blames it.
// The lead, such as "it holds X and", starts the sentence.
func (s *hangStory) tellHolder(t *model.Thread, lead string) {
	a := s.activity(t)
	if s.p.isForeign(t) {
		s.say("%s is in another process, 0x%s; take a dump of that one", lead, t.PID)
		s.suggest("!handle 0 f")
		return
	}
	if a.Phrase == "" {
		s.say("%s has no stack in the log", lead)
	} else {
		s.say("%s %s", lead, a)
		s.cite(t.Line, frameLine(a.Trace, a.Frame))
	}
	// An idle thread has left the code that took the lock, so the system's wait for work is not to blame.
	if a.Awaits != waitgraph.Work || a.Site != nil && s.p.frames.IsThirdParty(a.Site) {
		s.Blame = s.p.blame(a.Site)
	}
	s.tellEnd(t, a)
	_, extend := s.p.loose(t)
	s.suggest(extend...)
	s.suggest(s.p.bestStackCommand(t))
	if a.Site != nil && s.p.frames.IsThirdParty(a.Site) {
		s.suggest(moduleCommand(a.Site.Module))
	}
}

// isForeign reports whether a user-mode log names the thread as one of a process that its debugger cannot see.
func (p *Pass) isForeign(t *model.Thread) bool {
	if p.Target.Mode == model.KernelMode || t.PID == 0 || len(t.Traces) > 0 || len(p.Stop.Threads) == 0 {
		return false
	}
	own := p.Stop.Threads[0].PID
	return own != 0 && own != t.PID
}

// bestStackCommand prints the managed stack of a thread that takes managed locks.
func (p *Pass) bestStackCommand(t *model.Thread) Command {
	isManagedLock := func(o *waitgraph.Object) bool {
		return o.Kind == waitgraph.Kind(model.Monitor) || o.Kind == waitgraph.Kind(model.ReaderWriterLock)
	}
	switch node := waitGraph.of(p).Of(t); {
	case t.Address == 0 && t.TID == 0 && !t.Number.Known && t.ManagedID != 0:
		return "!threads"
	case node != nil && t.Trace(model.ManagedTrace) == nil && slices.ContainsFunc(node.Holds, isManagedLock):
		return p.managedStackCommand(t)
	}
	return p.stackCommand(t)
}

// tellChain follows the heaviest line of waiters down from an object.
func (s *hangStory) tellChain(o *waitgraph.Object) {
	const mostLinks = 5
	for links, start := 0, o; o != nil && (links == 0 || o != start); links++ {
		w := o.Heaviest()
		s.about(objectSubject(o))
		s.citeObject(o, w)
		if links == mostLinks {
			s.say("the chain goes on through %s; \"dumpscan waits\" shows it", words.Count(o.Blocked, "more thread"))
			return
		}
		if w == nil {
			s.say("%s for %s", threadsWait(o.Waiters()), o.Brief())
			return
		}
		s.doubt(w.Guessed())
		s.about(threadSubject(w.Thread.Thread))
		sentence := s.waiters(o, w)
		if wanted := w.Thread.Wanted(); len(wanted) > 0 {
			o, sentence = wanted[0], sentence+"; it "+keeping(wanted[0])
		} else {
			o = nil
		}
		s.say("%s", sentence)
	}
}

func (s *hangStory) citeObject(o *waitgraph.Object, w *waitgraph.Wait) {
	if s.cite(o.Line); o.Main != nil {
		s.cite(o.Main.Line)
	}
	if o.Lock != nil {
		s.cite(o.Lock.WaitingLine)
	}
	if w != nil {
		s.cite(w.Line)
	}
}

// waiters is "thread 4 (a3) has waited 2m for mutex 8812e6c0 in mod!fn", or "9 threads wait for mutex 8812e6c0. One is thread 4 ...".
func (s *hangStory) waiters(o *waitgraph.Object, w *waitgraph.Wait) string {
	t, a := w.Thread, s.activity(w.Thread.Thread)
	if o.Waiters() == 1 {
		a.Phrase = waitgraph.WaitsFor(t.Thread, o.Brief())
		return fmt.Sprint(t, " ", a)
	}
	all := threadsWait(o.Waiters()) + " for " + o.Brief()
	switch a.Phrase = waitgraph.WaitsFor(t.Thread, ""); {
	case a.Phrase != "waits":
		return fmt.Sprintf("%s. One is %s, which %s", all, t, a)
	case a.Site != nil:
		return fmt.Sprintf("%s. One is %s, in %s", all, t, a.Site.Name())
	case t.Blocked > 0:
		return fmt.Sprintf("%s. One is %s", all, t)
	}
	return all
}

// keeping says how a thread keeps an object's waiters waiting: "holds mutex 8812e6c0".
func keeping(o *waitgraph.Object) string {
	switch {
	case o.Kind == waitgraph.ALPCPort:
		return "owes a reply on ALPC port " + o.Address.String()
	case o.IsMessage():
		return "owes " + o.String()
	case o.Kind == waitgraph.ThreadEnd, o.Kind == waitgraph.ProcessEnd:
		return "is expected to exit"
	case len(o.Holders) > 1:
		return fmt.Sprintf("shares %s with %s", o, words.Count(len(o.Holders)-1, "other owner"))
	}
	return "holds " + o.String()
}

// nameTree adds the tree's objects and waiters to the subjects, as far as they fit.
func (s *hangStory) nameTree(root *waitgraph.Root) {
	for _, o := range root.Objects[:min(len(root.Objects), maxSubjects)] {
		s.about(objectSubject(o))
		s.nameWaiters(o)
	}
}

func (s *hangStory) nameWaiters(o *waitgraph.Object) {
	for _, w := range o.Waits {
		if len(s.Subjects) < 2*maxSubjects && !w.Routine {
			s.about(threadSubject(w.Thread.Thread))
		}
	}
}

// loose says why the log cannot tell what a thread waits for in the end, and gives the
// commands that can. The reason follows the thread's name, and is empty if there is none.
func (p *Pass) loose(t *model.Thread) (reason string, run []Command) {
	g := waitGraph.of(p)
	node := g.Of(t)
	handle, _, _ := g.AwaitedHandle(t)
	switch entering := g.Entering(t); {
	case t.State == model.Terminated, p.isForeign(t):
	case t.Reply != nil && (node == nil || node.Wait == nil || node.Wait.On.Call == nil && node.Wait.On.Main == nil):
		return "waits for a reply, but its message is not printed", []Command{messageCommand(t.Reply)}
	case node != nil && node.Wait != nil && node.Wait.On.Lock != nil && node.Wait.On.Main == nil:
		return "waits for " + node.Wait.On.String() + ", whose owner is not shown", []Command{p.lockCommand(node.Wait.On)}
	case node != nil && node.Wait != nil && node.Wait.On.Kind == waitgraph.ProcessEnd && t.Address != 0:
		return "waits for " + node.Wait.On.String(), []Command{Commandf("!process %s 3f", node.Wait.On.Address)}
	case node != nil && node.Wait != nil:
	case entering != nil && waitgraph.Ownerless(entering.Kind):
		return "waits for " + waitgraph.WithArticle(string(entering.Kind)) + ", whose holder only the other threads' stacks can show", p.identifyCommands(entering)
	case entering != nil:
		return "waits for " + waitgraph.WithArticle(string(entering.Kind)) + " that the log does not identify", p.identifyCommands(entering)
	case t.WaitReason == "WrResource":
		return "waits for a resource that the log does not identify", []Command{"!locks"}
	case handle != 0 && t.Address == 0:
		return "waits for a handle that is not described", []Command{Commandf("!handle %s f", model.ID(handle))}
	case t.Doing() == nil && !t.PagedOut:
		return "has no stack in the log", []Command{p.bestStackCommand(t)}
	case len(t.IRPs) > 0 && t.WaitReason == "Executive" && !slices.ContainsFunc(p.Stop.Waits.IRPs, func(irp *model.IRP) bool { return irp.Address == t.IRPs[0] }):
		return "has an IRP that is not printed", []Command{irpCommand(t.IRPs[0])}
	}
	return "", nil
}

func irpCommand(irp model.Address) Command { return Commandf("!irp %s 1", irp) }

func messageCommand(m *model.Message) Command {
	if m.LPC {
		return Commandf("!lpc message %s", model.ID(m.Address))
	}
	return Commandf("!alpc /m %s", m.Address)
}

// lockCommand prints a lock with its owner.
func (p *Pass) lockCommand(o *waitgraph.Object) Command {
	switch {
	case o.Kind == waitgraph.LoaderLock:
		return "!cs -o ntdll!LdrpLoaderLock"
	case o.Lock == nil:
	case o.Lock.Kind == model.Mutex && o.Lock.Handle != 0:
		return Commandf("!handle %s f", model.ID(o.Lock.Handle))
	case o.Address == 0:
	case o.Lock.Kind == model.CriticalSection:
		return Commandf("!cs -o %s", o.Address)
	case o.Lock.Kind == model.Resource:
		return Commandf("!locks -v %s", o.Address)
	case o.Lock.Kind == model.Mutex:
		return Commandf("dt nt!_KMUTANT %s", o.Address)
	case o.Lock.Kind == model.FastMutex:
		return Commandf("dt nt!_FAST_MUTEX %s", o.Address)
	case o.Lock.Address != 0:
		return Commandf("!do %s", o.Address)
	default:
		return "!syncblk"
	}
	return ""
}

// identifyCommands show which lock a stack is entering, and who holds it.
func (p *Pass) identifyCommands(e *waitgraph.Entering) []Command {
	stack := p.stackCommand(e.Thread)
	switch {
	case e.Kind == model.CriticalSection && e.Thread.Process != nil:
		return []Command{Commandf(".process /r /p %s", e.Thread.Process.Address), "!cs -l -o"}
	case e.Kind == model.CriticalSection:
		return []Command{"!cs -l -o", stack}
	case e.Kind == model.Resource && p.Target.Mode == model.KernelMode:
		return []Command{"!locks"}
	case e.Kind == model.Monitor && !needSyncBlocks.Shown(p.Target):
		return []Command{"!syncblk"}
	case e.Kind == model.Monitor || e.Kind == model.ReaderWriterLock || e.Kind == model.ManagedLock:
		// The lock is one of the first objects on the waiter's stack.
		if p.Target.DotnetDump && e.Thread.TID != 0 {
			return []Command{Commandf("setthread --tid %d", uint64(e.Thread.TID)), "dso"}
		}
		return []Command{Command(strings.Replace(string(p.managedStackCommand(e.Thread)), "!clrstack", "!dso", 1))}
	}
	// These locks record no owner: it is a thread further on in the same code.
	search := p.byMode("!stacks 2", "!uniqstack")
	if e.Caller >= 0 && p.Target.Mode == model.KernelMode && e.Trace.Stack.Sites[e.Caller].Module != "" {
		search = cmp.Or(Commandf("!stacks 2 %s!", e.Trace.Stack.Sites[e.Caller].Module), search)
	}
	return []Command{stack, search}
}
