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

var stackOverflow = Detector{
	ID:        "stack-overflow",
	Title:     "A thread ran out of stack",
	Catalogue: "Stack Overflow",
	Explanation: `Exception c00000fd, a StackOverflowException, bugcheck 0x2B, or a double fault (0x7F with 8) at the end of a
kernel stack. The cause is recursion, whose repeating frames are named, or one very large local variable. In the
kernel it can also be many drivers that each take a little.`,
	LookAlikes: `Parsers and layout code recurse deeply and come back: their stacks reach the thread's start. _chkstk alone
is how any large function begins. A double fault with stack to spare has another cause, often hardware.`,
	Severity:   Error,
	Thresholds: []Threshold{{"turns", 20, "With no exception to go by, a cycle of frames is reported once it repeats this often and runs to the end of the listing."}},
	Run:        findStackOverflows,
}

func findStackOverflows(p *Pass) {
	eachFault(judgeStackOverflow)(p)
	if len(p.Found("stack-overflow")) > 0 {
		return
	}
	for trace := range firstTraces(p.Target) {
		if !isCurrent(trace) || trace.Limited && !p.frames.Has(trace.Stack, stackProbe) || p.frames.Waiting(trace.Stack) || !p.isRunaway(trace) {
			continue
		}
		f := &fault{stop: p.Stop, trace: trace, doubt: "The log shows no exception, so the recursion may be deep but finite."}
		reportStackOverflow(p, f, verdict{Finding: Finding{Confidence: Possible}})
	}
}

// isRunaway reports whether the listing ends inside a recursion.
func (p *Pass) isRunaway(trace *model.Trace) bool {
	turns := int(p.Threshold("turns"))
	if trace == nil || len(trace.Stack.Sites) < turns || p.frames.Has(trace.Stack, knowledge.Roots) {
		return false
	}
	cycle := knowledge.LongestCycle(trace.Stack)
	return cycle.ToEnd && cycle.Turns >= turns
}

var stackProbe = knowledge.Frames("chkstk alloca_probe*")

func judgeStackOverflow(p *Pass, f *fault) {
	var v verdict
	switch {
	case f.code == codeStackOverflow, f.is(0x2b):
	case f.managed != nil && f.managed.Type == "System.StackOverflowException":
		v.Evidence = cite(f.managed.Line)
	case f.isKind(0x7f, 8):
		line, sure := p.atEndOfKernelStack(f)
		if line == 0 {
			p.NotChecked("a double fault is usually a kernel stack overflow, but the log does not show the stack's limit", "!thread")
			return
		}
		v.Evidence, v.weak = cite(line), !sure
	case f.code == 0 && f.bugcheck == nil && f.managed == nil && p.isRunaway(f.trace):
		v.weak = true
	default:
		return
	}
	reportStackOverflow(p, f, v)
}

// atEndOfKernelStack returns the line that shows a double fault to be an overflow, or zero.
func (p *Pass) atEndOfKernelStack(f *fault) (line model.Line, sure bool) {
	const page, slack, deep = 0x1000, 0x100, 50
	if field, ok := p.analysisOf(f).Field("STACK_OVERFLOW"); ok {
		return field.Line, true
	}
	if f.context != nil {
		if sp, ok := f.context.Register("rsp", "esp", "sp"); ok {
			for _, t := range f.stop.Threads {
				switch at := model.Address(sp.Value); {
				case t.StackLimit == 0 || at+page < t.StackLimit || at > t.StackBase:
				case at < t.StackLimit+page:
					return sp.Line, true
				default:
					return 0, false
				}
			}
			// A stack ends at a page boundary.
			if (sp.Value+slack)%page <= slack {
				return sp.Line, false
			}
		}
	}
	if f.trace != nil && len(f.trace.Stack.Sites) >= deep {
		return f.trace.Line, false
	}
	return 0, false
}

func reportStackOverflow(p *Pass, f *fault, v verdict) {
	v.Summary, v.Next = "Stack overflow", []Command{p.byMode("kf 0n500", ".kframes 0n5000; kf"), p.byMode("!thread", "!teb")}
	if f.managed != nil || p.Target.DotnetDump {
		v.Next = []Command{p.managedStackCommand(f.thread())}
	}
	trace, cycle := f.trace, knowledge.Cycle{}
	for _, candidate := range []*model.Trace{f.trace, f.managedTrace()} {
		if candidate == nil {
			continue
		}
		// Windows calls back into a window procedure twice in many a healthy stack.
		if c := knowledge.LongestCycle(candidate.Stack); c.Turns*c.Period > cycle.Turns*cycle.Period && (c.Turns > 2 || c.Period == 1 || c.ToEnd) {
			trace, cycle = candidate, c
		}
	}
	switch {
	case cycle.Turns > 0:
		v.Summary, v.culprit = "Stack overflow by recursion", p.suspectInCycle(trace, cycle)
		var names []string
		for _, site := range slices.Backward(trace.Stack.Sites[cycle.Start:][:cycle.Period]) {
			names = append(names, frameName(site))
		}
		const maxShown = 6
		if len(names) > maxShown {
			names = append(names[:maxShown], fmt.Sprintf("and %d more", len(names)-maxShown))
		}
		v.Details = []string{fmt.Sprintf("The listing shows %s of: %s.", words.Count(cycle.Turns, "turn"), strings.Join(names, " -> "))}
		v.Evidence = append(v.Evidence, cite(f.headline(), v.culprit.line, trace.FrameLine(cycle.Start+cycle.Period))...)
	case p.passesThrough(f, stackProbe) != 0:
		v.Details = []string{"The listing shows no recursion. The thread failed while making room for a function's locals, so look for a large array or alloca."}
	case f.bugcheck != nil:
		v.Details = []string{"A kernel stack is only 12 to 24 KB. kf shows how much each frame takes."}
	}
	p.reportFault(f, v)
}

// suspectInCycle blames the same frame wherever in its turn the recursion ran out.
func (p *Pass) suspectInCycle(trace *model.Trace, cycle knowledge.Cycle) *suspect {
	rank := func(i int) int {
		switch site := trace.Stack.Sites[i]; {
		case site.Raw() || p.frames.Is(site, knowledge.Plumbing) || p.frames.Is(site, knowledge.Generic):
			return 2
		case p.frames.IsThirdParty(site):
			return 0
		}
		return 1
	}
	best := cycle.Start
	for i := best + 1; i < cycle.Start+cycle.Period; i++ {
		if cmp.Or(rank(i)-rank(best), strings.Compare(knowledge.SiteSignature(trace.Stack.Sites[i]), knowledge.SiteSignature(trace.Stack.Sites[best]))) < 0 {
			best = i
		}
	}
	s := &suspect{signature: knowledge.SiteSignature(trace.Stack.Sites[best])}
	if own := p.ownFrame(trace.Stack, cycle.Start, cycle.Start+cycle.Period); own >= 0 {
		best = own
	}
	s.site, s.line = trace.Stack.Sites[best], trace.FrameLine(best)
	return s
}
