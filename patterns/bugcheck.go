package patterns

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var bugcheck = Detector{
	ID:    "bugcheck",
	Title: "The system stopped with a bugcheck",
	Explanation: `Windows stops the machine when kernel code fails. The code says what kind of failure it was, and the four
arguments say where. They are read from the dump's banner, .bugcheck or !analyze, or from the arguments of
KeBugCheckEx in kb. When a more specific pattern explains the stop, this finding folds beneath it.`,
	LookAlikes: `Code 0 is a live session. "!analyze -show" only explains a code. A crash that was forced on purpose is
information, and a live dump, after which the machine runs on, is a warning.`,
	Link:     "https://learn.microsoft.com/windows-hardware/drivers/debugger/bug-check-code-reference2",
	Severity: Error,
	Needs:    []*Need{needCrash},
	Run:      findBugchecks,
}

func findBugchecks(p *Pass) {
	for _, f := range faults.of(p) {
		switch {
		case f.bugcheck != nil:
			reportBugcheck(p, f)
		case p.frameIn(f, bugchecking) >= 0:
			p.NotChecked("a stack shows the system stopping, but not the code", ".bugcheck")
		}
	}
}

func reportBugcheck(p *Pass, f *fault) {
	b, s := f.bugcheck, p.suspectOf(f)
	v := verdict{whole: true, culprit: s, victim: f.facts.Damage, kind: f.bugcheckKind()}
	v.Summary = joinWords(" ", "Bugcheck "+hexText(uint64(b.Code)), bugcheckName(b))
	if process, ok := p.analysisOf(f).Field("CRITICAL_PROCESS", "PROCESS_NAME"); ok && f.is(0xef, 0xf4) {
		v.Summary += ": " + process.Value + " ended"
		v.Subjects, v.Evidence = []Subject{{Kind: ProcessSubject, Image: process.Value}}, cite(process.Line)
		v.kind += " " + imageKey(process.Value)
	}
	v.Details = []string{f.meaning(), f.arguments(), p.namedThread(f)}
	switch {
	case f.forced != "":
		v.Severity, v.Summary, v.culprit, v.victim = Info, v.Summary+", raised on purpose", &suspect{}, false
	case s.site == nil && f.facts.Kind != "":
		v.Summary, v.Details[0] = v.Summary+": "+f.facts.Kind, words.Capital(f.facts.Meaning)+"."
	default:
		v.Summary += s.place(v.Summary, v.victim)
	}
	if knowledge.IsLiveDump(b.Kind()) && f.forced == "" {
		v.Severity, v.Details = Warning, append(v.Details, "This is a live dump: Windows recorded the problem and ran on.")
	}
	if f.facts.Damage && s.site != nil && f.forced == "" {
		v.Details = append(v.Details, victimNote("data"))
	}
	v.Evidence = append(v.Evidence, cite(b.Line, b.ArgLines[0], s.line)...)
	v.Next = f.argumentCommands()
	if f.code == codeAccessViolation && !f.touched.Known && f.forced == "" {
		p.NotChecked("the bugcheck is an access violation, but the log does not show the address", cmp.Or(f.contextCommand(), "!analyze -v"))
	}
	p.reportFault(f, v)
}

// bugcheckKind is the code and its subtype as they go into a signature: "9f/3".
func (f *fault) bugcheckKind() string {
	kind, _ := f.arg(knowledge.ArgKind)
	if kind = cmp.Or(kind, f.fastFail); kind.Known {
		return fmt.Sprintf("%s/%s", f.bugcheck.Kind(), model.Code(kind.Value))
	}
	return f.bugcheck.Kind().String()
}

// meaning is a sentence on what the bugcheck means, or empty for a rare code.
func (f *fault) meaning() string {
	if f.facts.Meaning == "" {
		return ""
	}
	return words.Capital(joinWords(": ", f.facts.Meaning, f.facts.Kind)) + "."
}

// arguments lists the bugcheck's arguments by what they are.
func (f *fault) arguments() string {
	var parts []string
	for i, arg := range f.bugcheck.Args {
		role, value := f.facts.Args[i], hexText(arg.Value)
		note := strings.TrimRight(f.bugcheck.ArgNotes[i], ". ")
		switch {
		case !arg.Known, role == "" && (arg.Value == 0 || f.facts.Meaning != "" && note == ""):
			continue
		case role == knowledge.ArgException, role == knowledge.ArgStatus:
			value = namedCode(model.Code(arg.Value))
		case role == knowledge.ArgAccess:
			value = cmp.Or(string(f.access), value)
		case role == knowledge.ArgFastFail:
			value = joinWords(" ", value, knowledge.FastFailName(arg.Value))
		case role == knowledge.ArgIRQL, role == "seconds", role == "processor", role == "session":
			value = fmt.Sprint(arg.Value)
		case note != "" && (role == "" || role == knowledge.ArgKind && f.facts.Kind == ""):
			value += " (" + words.Shorten(note, maxFrameName) + ")"
		}
		parts = append(parts, cmp.Or(string(role), fmt.Sprintf("Arg%d", i+1))+" "+value)
	}
	if parts == nil {
		return ""
	}
	return "Arguments: " + strings.Join(parts, ", ") + "."
}

// argumentThread returns the thread that an argument points to, or nil.
func (f *fault) argumentThread() *model.Thread {
	address, _ := f.arg(knowledge.ArgThread)
	return f.stop.Thread(model.ThreadRef{Address: model.Address(address.Value)})
}

// linkNamedThread folds a bugcheck that only noticed a stuck thread beneath that thread's
// hang. 0x9F has a story of its own, through its IRP.
func linkNamedThread(p *Pass) {
	if p.Stop != p.Target.LastStop() {
		return
	}
	for _, f := range faults.of(p) {
		if t := f.argumentThread(); t != nil && f.facts.Bystander && !f.is(0x9f) {
			p.Link(p.hangOf(t), f.lead)
		}
	}
}

// namedThread says what the thread that an argument points to is doing, if the log shows it.
func (p *Pass) namedThread(f *fault) string {
	t := f.argumentThread()
	if t == nil || t.Doing() == nil {
		return ""
	}
	if s := p.suspectOn(t.Doing(), 0); s.site != nil && !p.frames.Has(t.Doing().Stack, bugchecking) {
		return fmt.Sprintf("It names %s, which is in %s.", threadName(t), frameName(s.site))
	}
	return ""
}

// argumentCommands print the objects that the arguments point to.
func (f *fault) argumentCommands() (next []Command) {
	for _, use := range []struct {
		role   knowledge.ArgRole
		format string
	}{
		{knowledge.ArgIRP, "!irp %s"}, {knowledge.ArgThread, "!thread %s 1f"}, {knowledge.ArgDevice, "!devstack %s"}, {knowledge.ArgProcess, "!process %s 3f"},
		{knowledge.ArgErrorRecord, "!errrec %s"}, {knowledge.ArgBlock, "!pool %s"}, {knowledge.ArgRecord, ".exr %s"}, {"code in the driver", "lm a %s"},
	} {
		if arg, _ := f.arg(use.role); arg.Value >= nullRegion {
			next = append(next, Commandf(use.format, model.Address(arg.Value)))
		}
	}
	if f.is(0x101) {
		next = append(next, "!running -it")
	}
	return next
}
