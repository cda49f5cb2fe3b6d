package patterns

import (
	"fmt"
	"slices"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var threadpoolStarvation = Detector{
	ID:    "threadpool-starvation",
	Title: "A thread pool has no worker left",
	Explanation: `Beyond its minimum the .NET thread pool adds only a thread or two a second. When its workers block, new work
queues up, timers and async continuations run late, and requests time out while the processor stays idle. The
cure is to stop the workers from blocking; a higher minimum only buys time. The kernel's work queues, which
!exqueue prints, starve in the same way.`,
	LookAlikes: `A pool with any idle worker, a small pool with nothing queued, and one that is busy because the processor is.`,
	Severity:   Warning,
	Needs: []*Need{{What: "thread pool state", User: "!threadpool", Applies: isManaged, Shown: func(t *model.Target) bool {
		return anyStop(t, func(s *model.Stop) bool { return s.Runtime.Pool != nil || len(s.Runtime.WorkQueues) > 0 })
	}}},
	Thresholds: []Threshold{
		{"busy_workers", 16, "With nothing seen to be queued, a pool needs this many running workers, and twice its minimum."},
		{"cpu_percent", 80, "The workers are taken to be computing, not blocked."},
		{"pending_items", 50, "A kernel work queue with this many pending items is reported."},
	},
	PerStop: true,
	Run: func(p *Pass) {
		findStarvedPool(p)
		findStarvedWorkQueues(p)
	},
}

func findStarvedPool(p *Pass) {
	pool := p.Stop.Runtime.Pool
	if pool == nil || pool.Idle != model.Some(0) || pool.Running.Value == 0 {
		return
	}
	running, queued := pool.Running.Value, pool.Queued.Value
	computing := float64(pool.CPU.Value) >= p.Threshold("cpu_percent")
	f := Finding{Confidence: Likely, Signature: ".NET workers", Evidence: cite(pool.Line, pool.IdleLine), Subjects: []Subject{{Kind: ObjectSubject, Name: "thread pool"}},
		Summary: fmt.Sprintf("The thread pool has no idle worker: %s busy", words.Agree(running, "its only one is", "all "+words.Number(running)+" are"))}
	switch {
	case pool.Max.Known && running >= pool.Max.Value:
		f.Confidence, f.Details = Certain, []string{"It has reached its maximum, so it cannot grow."}
	case computing || !pool.Min.Known:
		return
	case running >= pool.Min.Value && queued > 0:
	case running >= 2*pool.Min.Value && float64(running) >= p.Threshold("busy_workers") && pool.CPU.Known:
	default:
		return
	}
	if queued > 0 {
		f.Summary, f.Evidence = fmt.Sprintf("%s and %s %s queued", f.Summary, words.Count(queued, "request"), words.Agree(queued, "is", "are")), append(f.Evidence, cite(pool.QueuedLine)...)
	}
	if pool.CPU.Known && !computing {
		f.Details = append(f.Details, fmt.Sprintf("The processor is only %d%% used, so they are blocked, not computing. Above its minimum of %d the pool grows slowly.", pool.CPU.Value, pool.Min.Value))
		f.Evidence = append(f.Evidence, cite(pool.CPULine)...)
	}
	f.Next = []Command{"~*e !clrstack", "!syncblk"}
	workers := slices.DeleteFunc(tracesWith(p, poolFrames), func(trace *model.Trace) bool { return p.frames.Idle(trace.Stack) })
	groups := groupByCaller(workers, func(stack *model.Stack) int { return p.culprit(stack, 0) })
	if len(groups) > 0 && groups[0].caller >= 0 {
		g := groups[0]
		f.Blame, f.Evidence, f.Next = p.blame(g.site()), append(f.Evidence, cite(frameLine(g.traces[0], g.caller))...), []Command{p.managedStackCommand(g.thread()), "!dumpasync"}
		f.Details = append(f.Details, fmt.Sprintf("Of the workers whose stacks are shown, %s %s%s.", words.Number(g.threads), words.Agree(g.threads, "is", "are"), g.place("in")))
	}
	linkStarvation(p, p.Report(f), groups, running)
}

// linkStarvation finds what the workers are blocked by.
func linkStarvation(p *Pass, starvation *Finding, workers []*threadGroup, running int) {
	if len(workers) > 0 {
		t := workers[0].thread()
		if linkToCauseOn(p, t, starvation, syncOverAsync.ID, messageBox.ID); waitGraph.of(p).Of(t).BlockedBy() != nil {
			p.Link(p.hangOf(t), starvation)
		}
	}
	// Without the workers' stacks, a deadlock or a hang of about the pool's size is the cause.
	for _, root := range waitGraph.of(p).Roots {
		if len(starvation.causes) == 0 && (2*root.Blocked >= running || root.Cycle != nil && len(workers) == 0) {
			p.Link(rootFindings.of(p)[root], starvation)
		}
	}
}

func findStarvedWorkQueues(p *Pass) {
	for _, queue := range p.Stop.Runtime.WorkQueues {
		if len(queue.Pending) == 0 || float64(len(queue.Pending)) < p.Threshold("pending_items") {
			continue
		}
		counts, top := map[*model.Site]int{}, queue.Pending[0]
		for _, item := range queue.Pending {
			if counts[item.Routine]++; counts[item.Routine] > counts[top.Routine] {
				top = item
			}
		}
		p.Report(Finding{Confidence: Likely, Signature: "kernel work queue | " + knowledge.SiteSignature(top.Routine),
			Summary:  fmt.Sprintf("%s wait in the kernel's %s work queue", words.Count(len(queue.Pending), "work item"), queue.Name),
			Details:  []string{fmt.Sprintf("%s of them %s for %s. The worker threads' stacks show what holds them up.", words.Number(counts[top.Routine]), words.Agree(counts[top.Routine], "is", "are"), top.Routine.Name())},
			Subjects: []Subject{{Kind: ObjectSubject, Name: queue.Name + " work queue"}, frameSubject(top.Routine)},
			Evidence: cite(queue.Line, top.Line), Next: []Command{"!exqueue 6", "!stacks 2 ExpWorkerThread"}})
	}
}
