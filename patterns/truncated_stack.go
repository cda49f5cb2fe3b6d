package patterns

import (
	"fmt"
	"slices"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var truncatedStack = Detector{
	ID:        "truncated-stack",
	Title:     "A stack stops before the start of its thread",
	Catalogue: "Truncated Stack Trace; Incorrect Stack Trace",
	Explanation: `Every stack begins at one of a few thread-start routines. One that ends elsewhere either reached the
debugger's limit on frames, or could not be walked because symbols are missing or the stack is damaged. The
callers that matter may be among those not shown. The raw stack often still holds them. Only stacks that
matter are judged: that of a crash, of a thread in another finding, or one that was printed by itself.`,
	LookAlikes: `A frame count given to k, rows cut out by an editor, a kernel stack that ends at the system call, and a
native walk that stops in code which .NET compiled at run time.`,
	Severity: Info,
	Needs:    []*Need{needStacks},
	PerStop:  true,
	Run:      findTruncatedStacks,
}

var systemCalls = knowledge.Frames("KiSystemService* KiFastCallEntry*")

// linuxMain calls main in a Linux process, from an entry point that has any name.
var linuxMain = knowledge.Frames("libc_start_main* libc_start_call_main")

// stackEnds are frames beyond which a sound walk need not go.
var stackEnds = knowledge.Frames(`KiSystemService* KiFastCallEntry* KiServiceLinkage KiSwitchKernelStack* KySwitchKernelStack* KxSwitchKernelStack*
	KiDispatchInterrupt* KxRetireDpcList KyRetireDpcList KiUserCallbackDispatch* KiUserApcDispatch* KiCallUserMode KiIsrLinkage wow64cpu!*`)

func findTruncatedStacks(p *Pass) {
	const fewStacks, mostReported = 3, 3
	if len(p.Found(p.detector.ID)) >= mostReported {
		return
	}
	named := map[model.ThreadRef]bool{}
	for _, f := range slices.Backward(p.run.findings) {
		if f.Target != p.target {
			break
		}
		if f.Severity > Info && len(f.Subjects) > 0 {
			if i := slices.IndexFunc(f.Subjects, func(s Subject) bool { return s.Kind == ThreadSubject }); i >= 0 {
				named[model.ThreadRef{Address: f.Subjects[i].Address, TID: f.Subjects[i].TID}] = true
			}
		}
	}
	delete(named, model.ThreadRef{})
	var seen []*model.Thread
	for _, trace := range p.Stop.Traces {
		t := trace.Thread
		if t == nil || trace.Kind == model.ManagedTrace || len(seen) == mostReported || slices.Contains(seen, t) {
			continue
		}
		matters := trace.Kind == model.ContextTrace || trace.Kind == model.AnalyzeTrace || t.Event || len(p.Stop.Traces) <= fewStacks || named[model.ThreadRef{Address: t.Address, TID: t.TID}]
		if !matters || isCompletedElsewhere(p, trace) {
			continue
		}
		if f, ok := judgeStackEnd(p, trace); ok {
			seen = append(seen, t)
			p.Report(f)
		}
	}
}

// isCompletedElsewhere reports whether the log has a longer stack of the same kind for the thread.
func isCompletedElsewhere(p *Pass, trace *model.Trace) bool {
	return trace.Thread.Trace(trace.Kind) != trace || p.frames.Has(trace.Stack, knowledge.Roots) || p.frames.Has(trace.Stack, linuxMain)
}

func judgeStackEnd(p *Pass, trace *model.Trace) (f Finding, truncated bool) {
	const defaultFrameLimit = 256
	sites := trace.Stack.Sites
	last, named := len(sites)-1, len(sites)-1
	for named >= 0 && sites[named].Raw() {
		named--
	}
	// !analyze makes up a single frame at offset 0 when it has no stack to show.
	madeUp := trace.Kind == model.AnalyzeTrace && last == 0 && sites[0].Offset.Value == 0
	// A kernel dump seldom has the user's part of a stack.
	leftKernel := p.Target.Mode == model.KernelMode && (p.frames.Has(trace.Stack, systemCalls) || named < last && !trace.Narrow && sites[last].Offset.Value>>47 == 0 && sites[last].Offset.Value>>32 != 0)
	if trace.Limited || trace.Elided || madeUp || leftKernel && len(sites) != defaultFrameLimit || named >= 0 && p.frames.Is(sites[named], stackEnds) {
		return f, false
	}
	who := words.Capital(stackOf("stack", trace.Thread))
	f = Finding{Confidence: Likely, Subjects: []Subject{threadSubject(trace.Thread)}, Evidence: cite(trace.FrameLine(last))}
	switch {
	case len(sites) == defaultFrameLimit:
		f.Summary, f.Signature = who+" stops at the debugger's limit of 256 frames", "frame limit"
		f.Next = []Command{".kframes 0n4096", p.stackCommand(trace.Thread)}
		return f, true
	case trace.NamesOnly, !trace.EndsAtZero && (named == last || !trace.Doubtful.Known):
		return f, false // nothing shows that the walk failed: the paste may simply end here
	case named < last && managed.ofTarget(p):
		return f, false
	case named == last && last > 0 && slices.Contains([]string{"nt", "ntdll", "kernel32"}, model.ModuleKey(sites[last].Module)) && (trace.Doubtful.Known || sites[last].Function == "" || len(p.Target.SymbolWarnings) > 0):
		return f, false // a thread's root, under the name of the nearest export
	}
	f.Summary = fmt.Sprintf("%s breaks off at %s after %s; its callers are not shown", who, sites[last], words.Count(len(sites), "frame"))
	f.Signature = "broken walk"
	switch t := trace.Thread; {
	case t.StackBase != 0:
		f.Next = []Command{Commandf("dps %s %s", t.StackLimit, t.StackBase)}
	case t.Address != 0:
		f.Next = []Command{p.stackCommand(t)} // which prints the stack's bounds
	case t.Number.Known:
		f.Next = []Command{Commandf("~%de !teb", t.Number.Value), Commandf("~%de dps @$csp L200", t.Number.Value)}
	default:
		f.Next = []Command{p.byMode("!thread", "!teb"), "dps @$csp L200"}
	}
	return f, true
}
