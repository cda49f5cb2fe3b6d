package patterns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var messageBox = Detector{
	ID:        "message-box",
	Title:     "A thread waits for someone to close a message box",
	Catalogue: "Message Box",
	Explanation: `A message box blocks its thread until somebody clicks it. On a server, in a service or on a build machine
nobody will, and the box may not even be visible. Its text is usually the real error, so read it from memory. It
is an error when the box reports a failed assertion or a crash, when it is in a service, or when its thread holds
a lock that others wait for.`,
	LookAlikes: `Ordinary dialogs (DialogBox, DoModal), of which many programs consist, and a breakpoint at the entry of
MessageBox.`,
	Severity: Warning,
	Needs:    []*Need{needStacks},
	PerStop:  true,
	Run:      findMessageBoxes,
}

const (
	messageBoxCalls = `user32!MessageBox* user32!SoftModalMessageBox user32!ServiceMessageBox NtRaiseHardError comctl32!TaskDialog comctl32!TaskDialogIndirect
		System.Windows.MessageBox.Show* System.Windows.Forms.MessageBox.Show* System.Windows.Forms.SafeNativeMethods.MessageBox`
	assertions = `wassert assert common_assert* CrtDbgReport* VCrtDbgReport* AfxAssertFailedLine System.Diagnostics.Assert.* System.Diagnostics.AssertWrapper.*
		System.Diagnostics.Debug.Assert System.Diagnostics.Debug.Fail System.Diagnostics.DefaultTraceListener.Fail`
	lastWords = `UnhandledExceptionFilter KiUserExceptionDispatch* abort NMSG_WRITE amsg_exit purecall RTC_* failwithmessage`
)

var (
	boxFrames       = knowledge.Frames(messageBoxCalls)
	hardErrorFrames = knowledge.Frames("NtRaiseHardError")
	assertionFrames = knowledge.Frames(assertions)
	lastWordsFrames = knowledge.Frames(lastWords)
	serviceFrames   = knowledge.Frames("ScSvcctrlThread* System.ServiceProcess.ServiceBase.* w3wp!* webengine*!* iiscore!* System.Web.Hosting.*")
	// boxWrappers stand between the box and the code that asked for it. A runtime that is
	// linked in statically has the program's module name.
	boxWrappers = knowledge.Frames(messageBoxCalls, assertions, lastWords, `acrt_MessageBox* acrt_show_* crtMessageBox* crtMessageWindow* common_show_message_box* common_message_window*
		AfxMessageBox CWinApp::*MessageBox CWnd::MessageBox* ShellMessageBox* Microsoft.VisualBasic.Interaction.MsgBox`)
)

func findMessageBoxes(p *Pass) {
	traces := slices.DeleteFunc(tracesWith(p, boxFrames), func(trace *model.Trace) bool {
		box := p.frames.First(trace.Stack, boxFrames)
		crash := p.frames.First(trace.Stack, handlingException)
		return box == 0 && isAtEntry(trace) || 0 <= crash && crash < box || isFarFromExport(p, trace.Stack, box)
	})
	for _, g := range groupByCaller(traces, func(stack *model.Stack) int { return p.culprit(stack, p.frames.Last(stack, boxWrappers)+1) }) {
		trace, t := g.traces[0], g.thread()
		box := p.frames.Last(trace.Stack, boxFrames)
		f := g.describe(p, box)
		f.Signature = callerSignature(p, trace.Stack, p.frames.Last(trace.Stack, boxWrappers)+1)
		what := "a message box"
		switch {
		case p.frames.Next(trace.Stack, assertionFrames, box) >= 0:
			what, f.Severity = "the message box of a failed assertion", Error
		case p.frames.Next(trace.Stack, lastWordsFrames, box) >= 0:
			what, f.Severity = "a message box that reports a crash", Error
		case p.frames.Is(trace.Stack.Sites[box], hardErrorFrames):
			what = "a system error box"
		}
		f.Summary = fmt.Sprintf("%s %s for someone to close %s%s", words.Capital(g.who()), words.Agree(g.threads, "waits", "wait"), what, g.place("from"))
		if isInSessionZero(p, t) || p.frames.Has(trace.Stack, serviceFrames) {
			f.Severity, f.Details = Error, append(f.Details, "It is in a service, where nobody can see it.")
		}
		if others := blocksOthers(p, t); others != "" {
			f.Severity, f.Details = Error, append(f.Details, others)
		}
		readBoxText(p, &f, trace)
		linkToHang(p, t, p.Report(f))
	}
}

// isFarFromExport reports whether the only frame of a box is too far into its function to be
// one. Without symbols, the debugger names any code of user32 after the export before it.
func isFarFromExport(p *Pass, stack *model.Stack, box int) bool {
	const longestBoxFunction = 0x1000
	return stack.Sites[box].Offset.Value >= longestBoxFunction && p.frames.Last(stack, boxFrames) == box
}

// isInSessionZero reports whether the thread is a service's. Before Vista the console user had session 0 too.
func isInSessionZero(p *Pass, t *model.Thread) bool {
	const vista = 6000
	return t.Process != nil && t.Process.Session == model.Some(0) && p.Target.Build.Value >= vista
}

// readBoxText quotes the box if the log has its text, and else says how to get it.
func readBoxText(p *Pass, f *Finding, trace *model.Trace) {
	for i, site := range slices.Backward(trace.Stack.Sites[:len(trace.Args)]) {
		if !strings.HasPrefix(site.Function, "MessageBox") || !p.frames.Is(site, boxFrames) {
			continue
		}
		for _, s := range p.Target.Inspected.Strings {
			if s.Text != "" && slices.Contains(trace.Args[i][:], s.Address) && !slices.Contains(f.Evidence, Evidence{Line: s.Line}) {
				f.Details, f.Evidence = append(f.Details, `It says: "`+words.Shorten(s.Text, 200)+`"`), append(f.Evidence, cite(s.Line)...)
			}
		}
		// Only these take the text and the caption as their second and third arguments.
		if trace.Narrow && f.Next == nil && !strings.Contains(site.Function, "Worker") && !strings.Contains(site.Function, "Indirect") {
			dump := "du %s"
			if strings.HasSuffix(site.Function, "A") {
				dump = "da %s"
			}
			f.Next = commandsFor(dump, slices.DeleteFunc(slices.Clone(trace.Args[i][1:3]), func(a model.Address) bool { return a == 0 }))
		}
	}
	switch t := trace.Thread; {
	case len(f.Next) > 0:
	case trace.Kind == model.ManagedTrace && t.Number.Known && !p.Target.DotnetDump:
		f.Next = []Command{Commandf("~%de !dso", t.Number.Value)}
	case trace.Narrow || t.Address != 0:
		f.Next = []Command{p.stackCommand(t)}
	case t.Number.Known:
		f.Next = []Command{Commandf("~%de dpu @$csp L200", t.Number.Value)}
	default:
		f.Next = []Command{"dpu @$csp L200"}
	}
}
