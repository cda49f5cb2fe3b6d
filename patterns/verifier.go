package patterns

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var verifierStop = Detector{
	ID:        "verifier-stop",
	Title:     "Application Verifier caught a misuse",
	Catalogue: "Self-Diagnosis",
	Explanation: `Application Verifier checks a program's use of locks, handles, threads and memory, and stops it at
the call that breaks a rule. The stop's message names the rule, and the first frame outside the verifier
is the code that broke it.`,
	LookAlikes: `The verifier's modules being loaded, which is verifier-enabled. The stops for a damaged heap and a bad
handle, which are heap-corruption and invalid-handle.`,
	Severity: Error,
	Run:      findVerifierStops,
}

var verifierStopping = knowledge.Frames("VerifierStopMessage* VerifierCaptureContextAndReportStop VerifierBreakin")

func findVerifierStops(p *Pass) {
	stops := p.Target.Crash.VerifierStops
	if len(stops) == 0 {
		return
	}
	traces, alarm := slices.Collect(p.tracesThrough(verifierStopping)), p.firstAlarm(crashDetectors()...)
	seen := map[string]bool{}
	for n, stop := range stops {
		for len(traces) > 0 && traces[0].Line < stop.Line {
			traces = traces[1:]
		}
		if isHeapStop(stop) || stop.Code == verifierInvalidHandle {
			continue
		}
		// The stack is a later stop's if one stands between, unless that is !analyze telling of this one again.
		hasStack := len(traces) > 0 && (n+1 == len(stops) || stops[n+1].Line > traces[0].Line || stops[n+1].Code == stop.Code)
		f := Finding{
			Summary:   strings.TrimSuffix(fmt.Sprintf("Verifier stop %s: %s", stop.Code, strings.TrimSuffix(stop.Message, ".")), ": "),
			Signature: "stop " + stop.Code.String(), Evidence: cite(stop.Line), Next: []Command{"!avrf", "kv"},
		}
		for i, note := range stop.ArgNotes[:min(len(stop.ArgNotes), len(stop.Args))] {
			if note, _, _ = strings.Cut(strings.TrimSuffix(note, "."), ". "); note != "" && !strings.EqualFold(note, "not used") {
				f.Details = append(f.Details, fmt.Sprintf("%s: %#x.", note, stop.Args[i]))
			}
		}
		bare := f.Signature
		if hasStack {
			trace := traces[0]
			from := p.frames.Last(trace.Stack, verifierStopping)
			if i := p.culprit(trace.Stack, from); i >= 0 {
				f.Subjects, f.Blame = []Subject{threadSubject(trace.Thread)}, p.blame(trace.Stack.Sites[i])
				f.Evidence = append(f.Evidence, cite(trace.FrameLine(i))...)
				f.Signature += " " + knowledge.SiteSignature(trace.Stack.Sites[p.frames.Culprit(trace.Stack, from)])
			}
		}
		if !seen[f.Signature] {
			seen[f.Signature], seen[bare] = true, true
			p.reportUnder(alarm, f)
		}
	}
}

// tracesThrough yields the target's stacks that have one of the frames, in log order.
func (p *Pass) tracesThrough(frames *knowledge.FrameSet) iter.Seq[*model.Trace] {
	return func(yield func(*model.Trace) bool) {
		for _, stop := range p.Target.Stops {
			for _, trace := range stop.Traces {
				if p.frames.Has(trace.Stack, frames) && !yield(trace) {
					return
				}
			}
		}
	}
}

var verifierEnabled = Detector{
	ID:        "verifier-enabled",
	Title:     "Page heap or a verifier is on",
	Catalogue: "Instrumentation Information",
	Explanation: `Page heap, Application Verifier and Driver Verifier stop a program at the bug itself, and record who
allocated and freed each block. They also make it far slower and larger, so a leak or a hang seen with them
on may not exist without them. They stay on until someone turns them off.`,
	LookAlikes: `The heap flags 0x70, which Windows sets for any program that a debugger starts. The kernel's own
verifier frames in a disassembly or a raw stack. A crash that the verifier caught, which speaks for itself.`,
	Severity: Info,
	Run:      findVerifiers,
}

// The bits of NtGlobalFlag.
const (
	applicationVerifierFlag = 0x100
	pageHeapFlag            = 0x2000000
)

var (
	pageHeapFrames       = knowledge.Frames("AVrfDebugPageHeap* AVrfpDph* RtlpDebugPageHeap* RtlpDph*")
	appVerifierFrames    = knowledge.Frames("vfbasics!* vrfcore!*")
	driverVerifierFrames = knowledge.Frames("nt!IovCallDriver nt!IovCompleteRequest nt!VerifierBugCheckIfAppropriate VerifierExt!*")
)

// isVerifiersCrash reports whether a verifier's stop or bugcheck is among the findings.
func isVerifiersCrash(p *Pass) bool {
	return len(p.Found(verifierStop.ID)) > 0 || slices.ContainsFunc(faults.of(p), func(f *fault) bool { return f.is(0xc4, 0xc9) })
}

func findVerifiers(p *Pass) {
	if p.firstAlarm(heapCorruption, useAfterFree, poolCorruption, invalidHandle) != nil || isVerifiersCrash(p) {
		return
	}
	flag := func(bit uint32) (line model.Line) {
		if crash := &p.Target.Crash; crash.GlobalFlags.Value&bit != 0 && p.Target.Mode != model.KernelMode {
			line = crash.GlobalFlagsLine
		}
		return line
	}
	var vrfcore model.Line
	if p.Target.Mode != model.KernelMode {
		if m := p.Target.Module("vrfcore"); m != nil {
			vrfcore = m.Line
		}
	}
	var f Finding
	var names []string
	add := func(name string, next Command, line model.Line, frames *knowledge.FrameSet) {
		for trace := range p.tracesThrough(frames) {
			line = cmp.Or(line, trace.FrameLine(p.frames.First(trace.Stack, frames)))
			break
		}
		if line != 0 {
			names, f.Evidence, f.Next = append(names, name), append(f.Evidence, cite(line)...), append(f.Next, next)
		}
	}
	add("page heap", "!heap -p", flag(pageHeapFlag), pageHeapFrames)
	add("Application Verifier", "!avrf", cmp.Or(flag(applicationVerifierFlag), vrfcore), appVerifierFrames)
	add("Driver Verifier", "!verifier", 0, driverVerifierFrames)
	if names != nil {
		f.Summary = fmt.Sprintf("%s %s on, so speed and memory use are not those of a normal run", words.Capital(words.List(names, len(names))), words.Agree(len(names), "is", "are"))
		p.Report(f)
	}
}
