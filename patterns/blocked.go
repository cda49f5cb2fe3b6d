package patterns

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/waitgraph"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

// isThread returns a test for the subject that stands for the thread.
func isThread(t *model.Thread) func(Subject) bool {
	return func(s Subject) bool {
		return s.Kind == ThreadSubject && (t.Address != 0 && s.Address == t.Address || t.TID != 0 && s.TID == t.TID || t.Number.Known && s.Number != nil && *s.Number == t.Number.Value)
	}
}

// tracesWith returns, for each thread that has a frame of the set on a current stack,
// the stack that shows it best.
func tracesWith(p *Pass, set *knowledge.FrameSet) (traces []*model.Trace) {
	var place map[*model.Thread]int
	for _, trace := range p.Stop.Traces {
		if trace.Thread == nil || trace.Kind == model.ContextTrace || !p.frames.Has(trace.Stack, set) {
			continue
		}
		if place == nil {
			place = map[*model.Thread]int{}
		}
		if i, seen := place[trace.Thread]; !seen {
			place[trace.Thread], traces = len(traces), append(traces, trace)
		} else if trace == trace.Thread.Doing() {
			traces[i] = trace
		}
	}
	return traces
}

// threadGroup is threads that are stuck at one call site.
type threadGroup struct {
	traces []*model.Trace
	// caller is the first trace's frame that matters, or -1.
	caller  int
	threads int
}

// alone is the group of one thread, with the frame that matters as its caller.
func alone(p *Pass, trace *model.Trace) *threadGroup {
	return &threadGroup{traces: []*model.Trace{trace}, caller: p.culprit(trace.Stack, 0), threads: 1}
}

// groupByCaller groups the traces by the frame that caller picks, the largest group first.
func groupByCaller(traces []*model.Trace, caller func(*model.Stack) int) (groups []*threadGroup) {
	byStack, bySite := map[*model.Stack]*threadGroup{}, map[*model.Site]*threadGroup{}
	for _, trace := range traces {
		g := byStack[trace.Stack]
		if g == nil {
			var site *model.Site
			i := caller(trace.Stack)
			if i >= 0 {
				site = trace.Stack.Sites[i]
			}
			if g = bySite[site]; g == nil {
				g = &threadGroup{caller: i}
				bySite[site], groups = g, append(groups, g)
			}
			byStack[trace.Stack] = g
		}
		g.traces, g.threads = append(g.traces, trace), g.threads+1+int(trace.Unnamed)
	}
	slices.SortStableFunc(groups, func(a, b *threadGroup) int { return cmp.Compare(b.threads, a.threads) })
	return groups
}

func (g *threadGroup) thread() *model.Thread { return g.traces[0].Thread }

// site is nil when no frame names a caller.
func (g *threadGroup) site() *model.Site {
	if g.caller < 0 {
		return nil
	}
	return g.traces[0].Stack.Sites[g.caller]
}

// who is "thread 3 (1a2c)" or "12 threads".
func (g *threadGroup) who() string {
	if g.threads == 1 {
		return threadName(g.thread())
	}
	return words.Count(g.threads, "thread")
}

// place is the preposition and the caller, after a blank, or empty.
func (g *threadGroup) place(preposition string) string {
	if g.caller < 0 {
		return ""
	}
	return " " + preposition + " " + g.site().Name()
}

// describe starts a finding with the group's threads, its caller, and the telling frame.
func (g *threadGroup) describe(p *Pass, frame int) Finding {
	first := g.traces[0]
	f := Finding{Blame: p.blame(g.site()), Evidence: cite(frameLine(first, frame), frameLine(first, g.caller))}
	for _, trace := range g.traces[:min(len(g.traces), maxSubjects-1)] {
		f.Subjects = append(f.Subjects, threadSubject(trace.Thread))
	}
	if site := g.site(); site != nil {
		f.Subjects = append(f.Subjects, frameSubject(site))
	}
	return f
}

// callerSignature names the frame that matters at or beyond from, whatever the options.
func callerSignature(p *Pass, stack *model.Stack, from int) string {
	if i := p.frames.Culprit(stack, from); i >= 0 {
		return knowledge.SiteSignature(stack.Sites[i])
	}
	return ""
}

// activityOf also judges the STACK_TEXT of !analyze -hang, which can be a thread's only stack.
func activityOf(p *Pass, trace *model.Trace) waitgraph.Activity {
	t := trace.Thread
	if t.Doing() == nil {
		t = &model.Thread{Traces: []*model.Trace{{Stack: trace.Stack, Line: trace.Line, Lines: trace.Lines}}}
	}
	return waitGraph.of(p).Activity(t)
}

// blocksOthers says how many threads wait for this one, or is empty.
func blocksOthers(p *Pass, t *model.Thread) string {
	n := waitGraph.of(p).Of(t).Blocks()
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("It holds up %s, which %s for what it owns.", words.Count(n, "other thread"), words.Agree(n, "waits", "wait"))
}

// linkToHang ties a finding about a stuck thread to the hang that the thread is part of:
// as its consequence when the thread waits in it, or as its cause when the thread is the root.
func linkToHang(p *Pass, t *model.Thread, f *Finding) {
	if node := waitGraph.of(p).Of(t); node.BlockedBy() != nil {
		p.Link(p.hangOf(t), f)
	} else if node.Blocks() > 0 {
		p.Link(f, p.hangOf(t))
	}
}

// linkToCauseOn makes a finding the consequence of those of the given patterns that are about its thread.
func linkToCauseOn(p *Pass, t *model.Thread, f *Finding, patterns ...string) {
	for _, cause := range p.Found(patterns...) {
		if slices.ContainsFunc(cause.Subjects, isThread(t)) || t.Label() == "" && len(p.Stop.Traces) == 1 {
			p.Link(cause, f)
		}
	}
}
