package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var threadLeak = Detector{
	ID:    "thread-leak",
	Title: "A process has very many threads",
	Explanation: `Threads that are started and never end pile up, most of them with one stack or start address, which names
the code that made them. Each reserves a stack, 1 MB by default, so a 32-bit process runs out of addresses near
2,000. Threads that have ended but are still listed by the kernel are kept by handles that nobody closed.`,
	LookAlikes: `System and database servers need many threads, and the server garbage collector has some for each
processor. Threads that queue for a lock or a task are a symptom, and the lock is the finding. Dead rows of
!threads are only waiting to be collected.`,
	Severity: Warning,
	snapshot: snapshotThreadCount,
	Needs:    []*Need{needStacks},
	Thresholds: []Threshold{
		{"threads", 500, "A process is reported with this many threads."},
		{"alike_threads", 200, "It is reported sooner when this many share a stack that is not an idle worker's, or have ended."},
	},
	Run: findThreadLeaks,
}

var (
	// queueing frames wait for a lock or a task that something else must release.
	queueing = knowledge.Frames(`RtlEnterCriticalSection RtlpWaitOnCriticalSection RtlpWaitForCriticalSection RtlAcquireSRWLock* RtlAcquireResource* LdrpDrainWorkQueue
		ExpWaitForResource ExfAcquirePushLock* ExpAcquireFastMutex* KiAcquireFastMutex AwareLock::* JIT_Mon*Enter* JITutil_Mon* *WaitUntilGCComplete
		System.Threading.Monitor.*Enter* System.Threading.Lock.TryEnterSlow System.Threading.ReaderWriterLock*.*Enter* System.Threading.Tasks.Task.InternalWait*`)
	collectorThreads = knowledge.Frames("*gc_heap::gc_thread_function *gc_heap::bgc_thread_function")
	// pileUps are the findings that explain a crowd of threads.
	pileUps = []string{"deadlock", "wait-chain", "lock-contention", "monitor-contention", "loader-lock", "sync-over-async", "threadpool-starvation"}
)

// threadCrowd is the threads of one process.
type threadCrowd struct {
	// process is nil in user mode.
	process *model.Process
	threads []*model.Thread
	// count can be more than the log shows one by one, by countLine.
	count     int
	countLine model.Line
}

// threadKind is threads with one stack, or with no stack shown and one start address, or that have ended.
type threadKind struct {
	first *model.Thread
	trace *model.Trace
	count int
}

func findThreadLeaks(p *Pass) {
	least := int(min(p.Threshold("threads"), p.Threshold("alike_threads")))
	if p.Target.Mode != model.KernelMode {
		if crowd := userThreadCrowd(p); crowd.count >= max(least, 1) && !isNamed(programOf(p.Target), databaseServers) {
			judgeThreadCrowd(p, crowd)
		}
		return
	}
	if len(p.Stop.Threads) < least {
		return
	}
	byProcess := map[*model.Process][]*model.Thread{}
	for _, t := range p.Stop.Threads {
		if t.Process != nil {
			byProcess[t.Process] = append(byProcess[t.Process], t)
		}
	}
	for _, process := range p.Target.Processes {
		if threads := byProcess[process]; len(threads) >= max(least, 1) && !isNamed(process.Image, minimalProcesses) && !isNamed(process.Image, databaseServers) {
			judgeThreadCrowd(p, threadCrowd{process, threads, len(threads), process.Line})
		}
	}
}

// userThreadCrowd counts the threads at the last stop that lists any.
func userThreadCrowd(p *Pass) threadCrowd {
	stop := p.Stop
	for _, s := range p.Target.Stops {
		if s.ThreadList.Line != 0 || s.ThreadCount.Known {
			stop = s
		}
	}
	var crowd threadCrowd
	var highest *model.Thread
	numbered := 0
	for _, t := range stop.Threads {
		if trace := t.Doing(); t.Managed != nil && t.Managed.Dead || t.Label() == "" && (trace == nil || trace.Unnamed == 0) {
			continue
		} else if trace != nil {
			crowd.count += int(trace.Unnamed)
		}
		crowd.threads, crowd.count, crowd.countLine = append(crowd.threads, t), crowd.count+1, t.Line
		if t.Number.Known {
			if numbered++; highest == nil || t.Number.Value > highest.Number.Value {
				highest = t
			}
		}
	}
	// The debugger numbers threads from 0, so an excerpt of a list still shows how long it was.
	const excerpt = 3
	switch {
	case stop.ThreadCount.Value >= crowd.count && stop.ThreadCount.Known:
		crowd.count, crowd.countLine = stop.ThreadCount.Value, stop.ThreadCountLine
	case highest == nil || highest.Number.Value < crowd.count || p.Target.Live && stop.ThreadList.Line != 0 && len(p.Target.Stops) > 1:
	case numbered >= excerpt && highest.TID != 0:
		crowd.count, crowd.countLine = highest.Number.Value+1, highest.Line
	case float64(highest.Number.Value) >= p.Threshold("threads"):
		p.NotChecked(fmt.Sprintf("thread numbers reach %d, but the threads are not listed", highest.Number.Value), "!uniqstack")
	}
	if managed := p.Target.Memory.ManagedThreads; managed.Value > uint64(crowd.count) {
		crowd.count, crowd.countLine = int(managed.Value), managed.Line
	}
	return crowd
}

// kindsOfThread groups the threads, the largest group first, and counts those that have a stack.
func kindsOfThread(threads []*model.Thread) (kinds []threadKind, withStack int) {
	type key struct {
		stack *model.Stack
		start *model.Site
	}
	places := map[key]int{}
	for _, t := range threads {
		kind, k := threadKind{first: t, trace: t.Doing(), count: 1}, key{start: t.Start}
		switch {
		case t.State == model.Terminated:
			kind.trace, k = nil, key{}
		case kind.trace != nil:
			kind.count, k = 1+int(kind.trace.Unnamed), key{stack: kind.trace.Stack}
			withStack += kind.count
		case t.Start == nil:
			continue
		}
		if place, seen := places[k]; seen {
			kinds[place].count += kind.count
		} else {
			places[k], kinds = len(kinds), append(kinds, kind)
		}
	}
	return largestFirst(kinds, func(kind threadKind) int { return kind.count }), withStack
}

func judgeThreadCrowd(p *Pass, crowd threadCrowd) {
	kinds, withStack := kindsOfThread(crowd.threads)
	unexplained := crowd.count
	kinds = slices.DeleteFunc(kinds, func(kind threadKind) bool {
		explained := kind.trace != nil && (p.frames.Has(kind.trace.Stack, collectorThreads) || p.frames.Has(kind.trace.Stack, queueing) || waitsForOwner(kind.first))
		if explained {
			unexplained -= kind.count
		}
		return explained
	})
	if 2*withStack < crowd.count && crowd.process == nil && slices.ContainsFunc(p.Found(pileUps...), func(f *Finding) bool { return f.Severity > Info }) {
		return // the log does not show that they are anything but its waiters
	}
	var top threadKind
	if len(kinds) > 0 {
		top = kinds[0]
	}
	telling := top.first != nil && (top.first.State == model.Terminated || top.trace != nil && !p.frames.Idle(top.trace.Stack) || top.trace == nil && p.frames.IsThirdParty(top.first.Start))
	if float64(unexplained) >= p.Threshold("threads") || telling && float64(top.count) >= p.Threshold("alike_threads") {
		reportThreadLeak(p, crowd, top)
	}
}

// waitsForOwner reports whether a kernel thread waits for a mutex or for a server's reply.
func waitsForOwner(t *model.Thread) bool {
	return t.Reply != nil || slices.ContainsFunc(t.Objects, func(object model.WaitObject) bool { return object.Owner != 0 })
}

func reportThreadLeak(p *Pass, crowd threadCrowd, top threadKind) {
	image := programOf(p.Target)
	name := cmp.Or(image, "the process")
	f := Finding{Confidence: Likely, Subjects: []Subject{{Kind: ProcessSubject, Image: image}}, Evidence: cite(crowd.countLine), Next: []Command{"!uniqstack", "!runaway 4"}}
	if process := crowd.process; process != nil {
		name, image, f.Subjects[0], f.Next = processName(process), process.Image, processSubject(process), []Command{Commandf("!process %s 4", process.Address)}
	}
	f.Summary = fmt.Sprintf("Suspected thread leak: %s has %s", name, words.Count(crowd.count, "thread"))
	if top.count > 1 && 4*top.count >= len(crowd.threads) {
		describeThreadKind(p, &f, crowd, top)
	}
	if p.Target.Arch == model.X86 {
		f.Details = append(f.Details, "At 1 MB of stack each, a 32-bit process runs out of addresses near 2,000 threads.")
	}
	var history growth
	for _, stop := range p.Target.Stops {
		if stop.ThreadCount.Known {
			history = append(history, model.Figure{Line: stop.ThreadCountLine, Value: uint64(stop.ThreadCount.Value)})
		}
	}
	history.describe(&f, words.Number[uint64])
	f.Signature = strings.TrimSpace(imageKey(image) + " " + f.Signature)
	p.Report(f)
}

func describeThreadKind(p *Pass, f *Finding, crowd threadCrowd, kind threadKind) {
	share := words.Number(kind.count) + " of them"
	if 2*kind.count < crowd.count && 2*len(crowd.threads) < crowd.count {
		share = fmt.Sprintf("%s of the %s shown", words.Number(kind.count), words.Number(max(len(crowd.threads), kind.count)))
	}
	f.Subjects, f.Evidence = append(f.Subjects, threadSubject(kind.first)), append(f.Evidence, cite(kind.first.Line)...)
	switch start := kind.first.Start; {
	case kind.first.State == model.Terminated:
		f.Signature, f.Details = "ended", append(f.Details, share+" have ended, and are kept by handles or references that were not released.")
		f.Next = append(f.Next, Commandf("!object %s", kind.first.Address))
	case kind.trace != nil:
		f.Details = append(f.Details, fmt.Sprintf("%s have one stack, in %s.", share, cmp.Or(p.blameWork(f, kind.trace), "code with no symbols")))
		f.Next = slices.Insert(f.Next, 0, p.stackCommand(kind.first))
	default:
		f.Signature, f.Blame, f.Details = knowledge.SiteSignature(start), p.blame(start), append(f.Details, fmt.Sprintf("%s started at %s.", share, start.Name()))
		f.Next = slices.Insert(f.Next, 0, p.stackCommand(kind.first))
	}
}
