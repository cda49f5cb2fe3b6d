package patterns

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// The exception codes that crash detectors act on.
const (
	codeBreakpoint       model.Code = 0x80000003
	codeWakeDebugger     model.Code = 0x80000007
	codeManagedFailFast  model.Code = 0x80131623
	codeAccessViolation  model.Code = 0xc0000005
	codeInPageError      model.Code = 0xc0000006
	codeStackOverflow    model.Code = 0xc00000fd
	codeHeapCorruption   model.Code = 0xc0000374
	codeFastFail         model.Code = 0xc0000409
	codeApplicationHang  model.Code = 0xcfffffff
	codeCppException     model.Code = 0xe06d7363
	codeManagedException model.Code = 0xe0434352
	codeOldManaged       model.Code = 0xe0434f4d
)

// nullRegion is never mapped, and is larger than any field's offset. It is a fact of
// Windows rather than a threshold.
const nullRegion = 0x10000

// fault is one crash, put together from everything that the log says of it. Each crash
// detector asks whether a fault is of its kind, so all of them tell of the same thread and frame.
type fault struct {
	stop      *model.Stop
	exception *model.Exception
	bugcheck  *model.Bugcheck
	facts     knowledge.BugcheckFacts
	context   *model.Context
	managed   *model.ManagedException
	heap      *model.HeapError
	verifier  *model.VerifierStop

	// analysedThread is the one that !analyze names.
	analysedThread model.ThreadRef

	// code is the exception's, wherever it came from, and fastFail the reason for a c0000409.
	code     model.Code
	codeLine model.Line
	fastFail model.Optional[uint64]

	access      model.Access
	touched     model.Optional[model.Address]
	touchedLine model.Line

	// ip and site are the faulting instruction.
	ip       model.Optional[model.Address]
	site     *model.Site
	siteLine model.Line
	// trace is its stack, and from the frame that faulted, or -1 when the stack does not reach it.
	trace *model.Trace
	from  int
	// dispatch is the stack that shows the exception being dispatched, which need not be trace.
	dispatch   *model.Trace
	dispatcher int

	// doubt says why this may be no crash at all. It makes the findings warnings.
	doubt string
	// forced says how someone crashed the machine on purpose, as forcedLine shows.
	forced     string
	forcedLine model.Line

	// lead is its first finding, and so the most specific.
	lead *Finding
}

// needCrash is the output that tells a crash from a dump taken for another reason.
var needCrash = &Need{What: "exception or bugcheck", Kernel: ".bugcheck", User: ".lastevent",
	Applies: func(t *model.Target) bool { return !t.Live && !t.DotnetDump },
	Shown: func(t *model.Target) bool {
		c := &t.Crash
		return c.Bugcheck != nil || c.Analysis != nil || len(c.Exceptions)+len(c.Managed) > 0 || t.Ran(".bugcheck", ".lastevent", ".exr")
	}}

// eachFault makes a detector's Run of a function that judges one fault. A crash that was
// forced on purpose is no fault of any kind.
func eachFault(judge func(*Pass, *fault)) func(*Pass) {
	return func(p *Pass) {
		for _, f := range faults.of(p) {
			if f.forced == "" {
				judge(p, f)
			}
		}
	}
}

// is reports whether the fault is a bugcheck with one of the codes.
func (f *fault) is(codes ...model.Code) bool {
	return f.bugcheck != nil && slices.Contains(codes, f.bugcheck.Kind())
}

// isKind reports whether the fault is that bugcheck, with one of the first arguments.
func (f *fault) isKind(code model.Code, kinds ...uint64) bool {
	return f.is(code) && f.bugcheck.Args[0].Known && slices.Contains(kinds, f.bugcheck.Args[0].Value)
}

// arg returns the bugcheck's argument that has the role, and its line.
func (f *fault) arg(role knowledge.ArgRole) (model.Optional[uint64], model.Line) {
	if f.bugcheck == nil {
		return model.Optional[uint64]{}, 0
	}
	value, i := f.facts.Arg(f.bugcheck, role)
	if !value.Known {
		return value, 0
	}
	return value, f.bugcheck.ArgLines[i]
}

// frameIn returns the innermost frame of the fault's stack that is in the set, or -1.
func (p *Pass) frameIn(f *fault, set *knowledge.FrameSet) int {
	if f.trace == nil {
		return -1
	}
	return p.frames.First(f.trace.Stack, set)
}

// passesThrough returns the line of a frame, or else of the faulting instruction, that is in the set.
func (p *Pass) passesThrough(f *fault, set *knowledge.FrameSet) model.Line {
	if i := p.frameIn(f, set); i >= 0 {
		return f.trace.FrameLine(i)
	}
	if f.site != nil && p.frames.Is(f.site, set) {
		return f.siteLine
	}
	return 0
}

// label is "c0000005", "SIGSEGV" or "bugcheck 0xd1", or empty when the log shows no code.
func (f *fault) label() string {
	switch {
	case f.bugcheck != nil:
		return "bugcheck " + hexText(uint64(f.bugcheck.Code))
	case f.exception != nil:
		return f.exception.Name()
	}
	return ""
}

func hexText(value uint64) string { return fmt.Sprintf("%#x", value) }

func bugcheckName(b *model.Bugcheck) string { return cmp.Or(b.Name, knowledge.BugcheckName(b.Kind())) }

// thread returns the thread that crashed, with every identity that the log gives, or nil.
func (f *fault) thread() *model.Thread {
	var t model.Thread
	var refs []model.ThreadRef
	if f.exception != nil {
		refs = append(refs, cmp.Or(f.exception.Thread, f.analysedThread))
	}
	if f.trace != nil && f.trace.Thread != nil {
		t = *f.trace.Thread
	} else if f.managed != nil {
		refs = append(refs, f.managed.Thread)
	} else if f.context != nil {
		refs = append(refs, f.context.Thread)
	}
	for _, ref := range refs {
		// After .ecxr the prompt can still show another thread's number.
		if known := f.stop.Thread(ref); known != nil && (ref.TID != 0 || t.TID == 0) {
			t = *known
		} else if ref.TID != 0 && t.TID != 0 && ref.TID != t.TID {
			t = model.Thread{}
		}
		t.TID, t.Number = cmp.Or(t.TID, ref.TID), cmp.Or(t.Number, ref.Number)
	}
	if t.Label() == "" {
		return nil
	}
	return &t
}
