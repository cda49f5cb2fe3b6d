package patterns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/waitgraph"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var unresponsiveWindow = Detector{
	ID:        "unresponsive-window",
	Title:     "A window's thread is not taking messages",
	Catalogue: "Unresponsive Window",
	Explanation: `A window responds only while its thread keeps returning to a message loop. This thread is in the middle of
handling one message, and is either blocked or spending a long time on the processor. Windows marks such a window
"Not Responding" after about five seconds. Move the work or the wait to another thread.`,
	LookAlikes: `A nested loop that takes messages (dialogs, menus, dragging, a COM call), a window procedure that is caught
running with no sign that it has run for long, a wait that the log shows to be short, a suspended app, and a thread
that is handling a crash.`,
	Severity:   Warning,
	Needs:      []*Need{needStacks},
	Thresholds: []Threshold{{"wait_seconds", 5, "A wait counts once it is this long, or when the log shows no length."}},
	PerStop:    true,
	Run:        findUnresponsiveWindows,
}

var (
	windowProcedures = knowledge.Frames(`UserCallWinProc* InternalCallWinProc user32!DispatchMessage* UserCallDlgProc* System.Windows.Forms.NativeWindow.Callback
		System.Windows.Forms.NativeWindow.DebuggableCallback MS.Win32.HwndSubclass.SubclassWndProc Microsoft.Win32.SystemEvents.WindowProc`)
	// messageLoops take messages. DefWindowProc runs those of menus and dragging, out of sight in the kernel.
	messageLoops = knowledge.Frames(`NtUserGetMessage NtUserWaitMessage NtUserPeekMessage NtUserRealWaitMessageEx NtUserRealInternalGetMessage xxxRealInternalGetMessage
		user32!GetMessage* user32!PeekMessage* user32!WaitMessage DialogBox2 *TrackPopupMenu* xxxMNLoop xxxMoveSize *DoDragDrop RealDefWindowProc* user32!DefWindowProc*
		*.WaitMessage *.GetMessageW *.IntGetMessageW *FPushMessageLoop System.Windows.Threading.Dispatcher.PushFrame* *.ShowDialog System.Windows.Forms.NativeWindow.DefWndProc`, messageBoxCalls)
	pumpingWaits = knowledge.Frames("*MsgWaitForMultipleObjects* CCliModalLoop::BlockFn CoWaitForMultiple*")
	// managedWaits use a pumping wait, but let only COM's messages through.
	managedWaits = knowledge.Frames("Thread::DoAppropriate*")
	// comDispatch is the procedure of the invisible window through which COM calls an apartment.
	comDispatch  = knowledge.Frames("ole32!ThreadWndProc combase!ThreadWndProc")
	systemEvents = knowledge.Frames("Microsoft.Win32.SystemEvents.RaiseEvent")
	sending      = knowledge.Frames("NtUserMessageCall xxxInterSendMsgEx")
	sendMessage  = knowledge.Frames("user32!SendMessageW* user32!SendMessageA user32!SendMessageTimeout*")
)

// hangReport is the place of the exception with which Windows marks a hung program, or -1.
var hangReport = &shared[int]{compute: func(p *Pass) int {
	return slices.IndexFunc(p.Target.Crash.Exceptions, func(e *model.Exception) bool { return e.Code == codeApplicationHang })
}}

func findUnresponsiveWindows(p *Pass) {
	reportedHang := hangReport.ofTarget(p)
	traces := tracesWith(p, windowProcedures)
	if main := p.Stop.Thread(model.ThreadRef{Number: model.Some(0)}); reportedHang >= 0 && len(traces) == 0 && main != nil && main.Doing() != nil {
		traces = []*model.Trace{main.Doing()}
	}
	before := len(p.Found(p.detector.ID))
	// Questions about a stack are asked once, however many threads share it.
	stalls := map[*model.Stack]bool{}
	for _, trace := range traces {
		stalled, known := stalls[trace.Stack]
		if !known {
			stalled = isOutOfMessageLoop(p, trace.Stack)
			stalls[trace.Stack] = stalled
		}
		if !stalled {
			continue
		}
		if f, ok := judgeWindowThread(p, trace); ok {
			if reportedHang >= 0 {
				f.Confidence, f.Evidence = Certain, append(f.Evidence, cite(p.Target.Crash.Exceptions[reportedHang].Line)...)
				f.Details = append(f.Details, "Windows took this dump because the window had stopped responding.")
			} else if f.Confidence == Possible {
				f.Details = append(f.Details, "The log does not show how long it has waited. A second dump with the same stack would settle it.")
			}
			reported := p.Report(f)
			if waitGraph.of(p).Of(trace.Thread).BlockedBy() != nil {
				linkToHang(p, trace.Thread, reported)
			}
			linkToCauseOn(p, trace.Thread, reported, loaderLock.ID, syncOverAsync.ID)
			if !activityOf(p, trace).Blocked {
				p.Link(reported, spikeOf(p, trace.Thread)) // the processor time goes on that message
			}
		}
	}
	if len(p.Found(p.detector.ID)) == before {
		findStuckSenders(p)
	}
}

// findStuckSenders infers a hung window, whose own thread the log may not show, from a
// thread that waits for it to answer.
func findStuckSenders(p *Pass) {
	senders := slices.DeleteFunc(tracesWith(p, sendMessage), func(trace *model.Trace) bool {
		t, send := trace.Thread, p.frames.First(trace.Stack, sending)
		return send < 0 || send > p.frames.First(trace.Stack, sendMessage) || p.frames.Has(trace.Stack, windowProcedures) ||
			!p.frames.Waiting(trace.Stack) || isAtEntry(trace) || isBrief(p, t) || waitgraph.Suspended(t)
	})
	if len(senders) == 0 {
		return
	}
	g := groupByCaller(senders, func(stack *model.Stack) int { return p.culprit(stack, p.frames.Last(stack, sendMessage)+1) })[0]
	stack := g.traces[0].Stack
	f := g.describe(p, p.frames.First(stack, sending))
	f.Confidence, f.Signature = Possible, "sender | "+callerSignature(p, stack, p.frames.Last(stack, sendMessage)+1)
	f.Summary = fmt.Sprintf("%s %s for another thread's window to answer a message%s", words.Capital(g.who()), words.Agree(g.threads, "waits", "wait"), g.place("from"))
	f.Details = []string{"If the wait lasts, that window's thread is not taking messages. It can be in another process."}
	f.Next = []Command{p.byMode("!process 0 3f", "~*kv")}
	p.Report(f)
}

// spikeOf returns the finding that the thread has used much processor time, or nil.
func spikeOf(p *Pass, t *model.Thread) *Finding {
	for _, spike := range p.Found(spikingThread.ID) {
		if slices.ContainsFunc(spike.Subjects, isThread(t)) {
			return spike
		}
	}
	return nil
}

// isAtEntry reports whether the thread stands on a function's first instruction, as at a breakpoint.
func isAtEntry(trace *model.Trace) bool {
	top := trace.Stack.Sites[0]
	return trace.Kind != model.ManagedTrace && !trace.NamesOnly && top.Function != "" && top.Offset.Value == 0 && !strings.HasPrefix(top.Function, "Ki")
}

func isBrief(p *Pass, t *model.Thread) bool {
	return t.Waited.Known && t.Waited.Value.Seconds() < p.Threshold("wait_seconds")
}

// isOutOfMessageLoop reports whether nothing above the innermost window procedure takes messages.
func isOutOfMessageLoop(p *Pass, stack *model.Stack) bool {
	procedure := p.frames.First(stack, windowProcedures)
	above := func(set *knowledge.FrameSet) bool {
		i := p.frames.First(stack, set)
		return i >= 0 && (i < procedure || procedure < 0)
	}
	return !above(messageLoops) && (!above(pumpingWaits) || above(managedWaits)) && !p.frames.Has(stack, handlingException)
}

func judgeWindowThread(p *Pass, trace *model.Trace) (f Finding, stuck bool) {
	t, graph, sites := trace.Thread, waitGraph.of(p), trace.Stack.Sites
	activity, procedure := activityOf(p, trace), p.frames.First(trace.Stack, windowProcedures)
	inChain := graph.Of(t).BlockedBy() != nil
	unseen := isInSessionZero(p, t) || p.frames.Has(trace.Stack, comDispatch)
	switch {
	case waitgraph.Suspended(t), t.State == model.Terminated, isHandlingException(p, t):
		return f, false
	case activity.Blocked && !inChain && (isAtEntry(trace) || isBrief(p, t) || unseen || activity.Awaits == waitgraph.Work), !activity.Blocked && spikeOf(p, t) == nil:
		return f, false
	}
	g, signature := alone(p, trace), callerSignature(p, trace.Stack, 0)
	// The code beneath the window procedure only runs the message loop.
	if inner := p.frames.CulpritWithin(trace.Stack, 0, max(procedure, 0)); inner >= 0 && p.frames.Culprit(trace.Stack, 0) > procedure {
		g.caller, signature = inner, knowledge.SiteSignature(sites[inner])
	}
	f = g.describe(p, 0)
	f.Evidence = append(f.Evidence, cite(frameLine(trace, procedure))...)
	f.Confidence, f.Signature = Likely, signature
	if f.Next = []Command{p.stackCommand(t)}; p.Target.Crash.Analysis == nil {
		f.Next = append(f.Next, p.byMode("", "!analyze -v -hang"))
	}
	window, it := "A window", "its thread"
	if t.Label() != "" {
		window, it = "The window of "+threadName(t), "the thread"
	}
	if activity.Blocked {
		f.Summary = fmt.Sprintf("%s cannot respond: while handling a message, %s %s%s", window, it, activity.Phrase, g.place("in"))
		if !t.Waited.Known && !inChain {
			f.Confidence = Possible
		}
		if send := p.frames.First(trace.Stack, sending); 0 <= send && send < procedure || activity.Awaits == waitgraph.UIThread {
			f.Details = append(f.Details, "The thread that owns the other window is the one to look at.")
			f.Next = []Command{p.byMode("!process 0 3f", "~*kv")}
		}
		if activity.Awaits == waitgraph.UIThread && p.frames.Has(trace.Stack, systemEvents) {
			f.Details = append(f.Details, "SystemEvents calls each control on the thread that created it. Look for a control created on a thread with no message loop.")
		}
	} else {
		f.Summary = fmt.Sprintf("%s cannot respond: %s is busy with one message%s", window, it, g.place("under"))
		if top := p.frames.Telling(trace.Stack, 0); top >= 0 && top != g.caller {
			f.Details = append(f.Details, fmt.Sprintf("The work is being done in %s.", describeModuleOf(p, sites[top])))
		}
	}
	noteFileNames(p, &f, t)
	return f, true
}

// describeModuleOf is the site's name, with what lmv says that its module is.
func describeModuleOf(p *Pass, site *model.Site) string {
	if m := p.Target.Module(site.Module); m != nil && m.Description != "" {
		return fmt.Sprintf("%s (%s)", site.Name(), words.Shorten(m.Description, 80))
	}
	return site.Name()
}

// filesOnStacks holds, for each thread, the first file outside Windows that dpu found on its stack.
var filesOnStacks = &shared[map[*model.Thread]model.MemoryString]{compute: func(p *Pass) map[*model.Thread]model.MemoryString {
	files := map[*model.Thread]model.MemoryString{}
	for _, s := range slices.Backward(p.Target.Inspected.Strings) {
		if s.Slot != 0 && strings.Index(s.Text, `:\`) == 1 && knowledge.SplitFolder(s.Text).WindowsRoot() == nil {
			files[ownerOf(p, s.Slot, s.Thread)] = s
		}
	}
	return files
}}

// noteFileNames adds a file on the thread's stack, which is often what it is working on.
func noteFileNames(p *Pass, f *Finding, t *model.Thread) {
	if s, found := filesOnStacks.of(p)[t]; found {
		f.Details, f.Evidence = append(f.Details, "Its raw stack names the file "+words.Shorten(s.Text, 200)+"."), append(f.Evidence, cite(s.Line)...)
	}
}
