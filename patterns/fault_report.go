package patterns

import (
	"cmp"
	"slices"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// verdict is what one detector has to say of a fault.
type verdict struct {
	// Finding holds what the detector adds. Its Summary names only what happened:
	// the frame and the code are put after it.
	Finding
	// victim is set when the blamed frame only found the damage.
	victim bool
	// weak is set when the signal has other explanations.
	weak bool
	// culprit, if not nil, replaces the frame that would be blamed.
	culprit *suspect
	// kind goes before the frames in the signature.
	kind string
	// lastResort tells this bug from others when the log shows no frame.
	lastResort string
	// whole is set when Summary needs nothing put after it.
	whole bool
}

// reportFault completes a verdict with what every crash finding has, and folds it
// beneath the fault's more specific finding if there is one.
func (p *Pass) reportFault(f *fault, v verdict) *Finding {
	s := v.culprit
	if s == nil {
		s = p.suspectOf(f)
	}
	if !v.whole {
		v.Summary += s.place(v.Summary, v.victim)
		if label := f.label(); label != "" {
			v.Summary += " (" + label + ")"
		}
	}
	if v.Blame = p.blameSuspect(s); v.Blame != nil {
		v.Blame.Victim = v.victim
	}
	if v.weak || f.doubt != "" {
		v.Severity, v.Confidence = min(cmp.Or(v.Severity, Warning), Warning), cmp.Or(v.Confidence, Likely)
	}
	if f.exception != nil && f.exception.Chance == model.FirstChance && f.code != codeFastFail && f.code != codeHeapCorruption {
		v.Confidence = cmp.Or(v.Confidence, Likely)
		v.Details = append(v.Details, "The debugger stopped at the first chance, so a handler may yet take it; gn shows whether one does.")
	}
	v.Signature = p.faultSignature(f, v, s)
	v.Details = append(v.Details, f.doubt, p.whereItRan(f, s), p.otherOpinion(f, s))
	v.Subjects = slices.Concat(f.codeSubjects(), []Subject{threadSubject(f.thread())}, v.Subjects, s.subjects(f))
	v.Evidence = slices.Concat(v.Evidence, cite(f.headline(), s.line, f.siteLine, f.codeLine))
	if i := f.instruction(); i != nil && !slices.ContainsFunc(v.Evidence, func(e Evidence) bool { return e.Line != 0 }) {
		v.Evidence = cite(i.Line)
	}
	// Commandf gives an empty command for a name that it refuses.
	v.Next = slices.DeleteFunc(slices.Concat(v.Next, p.faultCommands(f, s)), func(c Command) bool { return c == "" })
	if len(v.Next) == 0 || f.trace == nil && f.bugcheck == nil && f.managed == nil {
		v.Next = append(v.Next, p.stackCommand(f.thread()))
	}

	atStop := *p
	atStop.stop = p.placeOf(f.stop) + 1
	finding := atStop.Report(v.Finding)
	p.Link(f.lead, finding)
	f.lead = cmp.Or(f.lead, finding)
	return finding
}

func joinWords(separator string, first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + separator + second
}

// headline is the line that announces the crash, or zero.
func (f *fault) headline() model.Line {
	if f.bugcheck != nil {
		return f.bugcheck.Line
	}
	return f.codeLine
}

func (f *fault) codeSubjects() (subjects []Subject) {
	if f.bugcheck != nil {
		subjects = append(subjects, Subject{Kind: BugcheckSubject, Code: f.bugcheck.Code, Name: bugcheckName(f.bugcheck)})
	}
	switch {
	case f.code != 0:
		subjects = append(subjects, Subject{Kind: ExceptionSubject, Code: f.code, Name: knowledge.StatusName(f.code)})
	case f.exception != nil:
		subjects = append(subjects, Subject{Kind: ExceptionSubject, Name: f.exception.Signal})
	}
	return subjects
}

// whereItRan names the thread and process, and the faulting instruction if another frame is blamed.
func (p *Pass) whereItRan(f *fault, s *suspect) string {
	if f.facts.Bystander || f.forced != "" {
		return ""
	}
	var where string
	t := f.thread()
	if t != nil {
		where = "on " + threadName(t)
	}
	if process, ok := p.analysisOf(f).Field("PROCESS_NAME"); ok && process.Value != "" && (t == nil || t.Image == "") {
		where = joinWords(" ", where, "in process "+process.Value)
	}
	if (f.touched.Known || f.code == codeAccessViolation) && f.site != nil && f.site.Module != "" && s.site != nil && !sameCode(f.site, s.site) {
		return joinWords(", ", "The instruction is in "+frameName(f.site), where) + "."
	}
	if where == "" {
		return ""
	}
	return "It happened " + where + "."
}

// contextCommand shows the stack from the faulting instruction. It is empty when the log does not say how.
func (f *fault) contextCommand() Command {
	context, _ := f.arg(knowledge.ArgContext)
	trap, _ := f.arg(knowledge.ArgTrap)
	switch {
	case context.Value != 0:
		return Commandf(".cxr %s; kv", model.Address(context.Value))
	case trap.Value != 0:
		return Commandf(".trap %s; kv", model.Address(trap.Value))
	case f.context != nil && f.context.Source == model.TrapContext && f.context.Record != 0:
		return Commandf(".trap %s; kv", f.context.Record)
	case f.context != nil && f.context.Source == model.RecordContext && f.context.Record != 0:
		return Commandf(".cxr %s; kv", f.context.Record)
	case f.bugcheck == nil && f.exception != nil && f.exception.Event && f.exception.Chance == "":
		return ".ecxr; kv"
	}
	return ""
}

// faultCommands reach the faulting context, and describe the blamed module.
func (p *Pass) faultCommands(f *fault, s *suspect) (next []Command) {
	if s.site == nil && f.managed == nil && p.inGeneratedCode(f.trace, f.from) {
		next = append(next, p.managedStackCommand(f.thread()))
	}
	if command := f.contextCommand(); command != "" && !p.Target.DotnetDump && (f.managed == nil || f.exception != nil) {
		next = append(next, command)
	}
	if _, verbose := p.analysisOf(f).Field("STACK_TEXT"); !verbose && !p.Target.DotnetDump && (f.managed == nil || f.exception != nil) {
		next = append(next, "!analyze -v")
	}
	if s.site != nil && !s.site.Unloaded && !knowledge.IsSystemModule(s.site.Module) && !p.Target.DotnetDump {
		if m := p.Target.Module(s.site.Module); m == nil || !m.Detailed {
			next = append(next, moduleCommand(s.site.Module))
		}
	}
	return next
}
