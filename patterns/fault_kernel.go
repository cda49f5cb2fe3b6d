package patterns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var bugcheckWithArguments = knowledge.Frames("KeBugCheckEx")

func (x *faultFinder) fromBugcheck() {
	b := x.Target.Crash.Bugcheck
	if b == nil {
		return
	}
	f := &fault{stop: x.Target.LastStop(), from: -1}
	x.takeBugcheck(f, b)
	x.add(f)
}

// bugcheckOn reads the code from the kb columns of KeBugCheckEx, which stores its
// arguments there even on x64. It is nil when they do not hold a known code.
func bugcheckOn(trace *model.Trace, frame int) *model.Bugcheck {
	if frame < 0 || trace.Args == nil {
		return nil
	}
	args, line := trace.Args[frame], trace.FrameLine(frame)
	if args[0] == 0 || args[0]>>32 != 0 || knowledge.BugcheckName(model.Code(args[0])) == "" {
		return nil
	}
	b := &model.Bugcheck{Line: line, Code: model.Code(args[0])}
	shown := args[1:]
	if trace.Narrow {
		shown = args[1:3]
	}
	for i, arg := range shown {
		b.Args[i], b.ArgLines[i] = model.Some(uint64(arg)), line
	}
	return b
}

// takeBugcheck decodes the arguments, and finds the record, registers and stack that they point to.
func (x *faultFinder) takeBugcheck(f *fault, b *model.Bugcheck) {
	if b != nil {
		f.bugcheck, f.facts = b, knowledge.DescribeBugcheck(b)
		x.takeArguments(f)
		x.findRegisters(f)
	}
	if f.trace == nil {
		x.findKernelTrace(f)
	}
	f.forced, f.forcedLine = x.howForced(f)
}

// address undoes the sign extension of a 32-bit target's addresses.
func (x *faultFinder) address(value uint64) model.Address {
	if x.Target.Arch == model.X86 {
		value = uint64(uint32(value))
	}
	return model.Address(value)
}

func (x *faultFinder) takeArguments(f *fault) {
	b := f.bugcheck
	if code, line := f.arg(knowledge.ArgException); code.Known {
		f.code, f.codeLine = model.Code(code.Value), line
	}
	if ip, _ := f.arg(knowledge.ArgInstruction); ip.Value != 0 {
		f.ip = model.Some(x.address(ip.Value))
	}
	f.fastFail, _ = f.arg(knowledge.ArgFastFail)
	touched, line := f.arg(knowledge.ArgAddress)
	access, _ := f.arg(knowledge.ArgAccess)
	// 0x1E gives the exception's two parameters, although some builds put pointers there.
	if f.is(0x1e) && f.code == codeAccessViolation && b.Args[2].Known && slices.Contains([]uint64{0, 1, 8}, b.Args[2].Value) {
		access, touched, line = b.Args[2], b.Args[3], b.ArgLines[3]
	}
	if touched.Known {
		f.touched, f.touchedLine = model.Some(x.address(touched.Value)), line
	}
	if access.Known {
		f.access = knowledge.BugcheckAccess(b.Kind(), access.Value)
	}
	// With interrupts off, 0xA has junk for the access. A jump faults at the address itself.
	if f.is(0xa) && f.access == model.ExecuteAccess && f.ip.Known && f.ip != f.touched {
		f.access = ""
	}
}

func (x *faultFinder) findRegisters(f *fault) {
	crash := &x.Target.Crash
	if f.facts.Bystander {
		return
	}
	// Without an instruction to go by, only what !analyze or an argument chose is the crash's.
	isOurs := func(ip model.Optional[model.Address], record model.Address, inAnalysis bool) bool {
		if f.ip.Known && ip.Known {
			return x.address(uint64(ip.Value)) == f.ip.Value
		}
		return inAnalysis || record != 0 && slices.ContainsFunc(f.bugcheck.Args[:], func(arg model.Optional[uint64]) bool { return x.address(arg.Value) == x.address(uint64(record)) })
	}
	for _, e := range crash.Exceptions {
		if e.Chance != model.FirstChance && e.Code != codeBreakpoint && f.exception == nil && (f.code == 0 || f.code == e.Code) && isOurs(e.Address, e.Record, e.Event && e.Record != 0) {
			f.takeException(e)
		}
	}
	headings := x.fieldLines("TRAP_FRAME", "CONTEXT", "TSS")
	for _, c := range crash.Contexts {
		chosen := c.Source != model.LiveContext && isJustUnder(headings, c.Line)
		chosen = chosen || f.is(0x7f) && c.Source == model.TrapContext // .tss takes a selector, not an address
		if c.Source != model.FrameContext && c.IP().Known && (f.context == nil || f.context.Source == model.TrapContext && c.Source == model.RecordContext) && isOurs(c.IP(), c.Record, chosen) {
			f.takeContext(c)
		}
	}
	x.takeAnalysis(f)
}

// fieldLines returns the lines of !analyze's fields that have one of the names.
func (x *faultFinder) fieldLines(names ...string) (lines []model.Line) {
	if analysis := x.Target.Crash.Analysis; analysis != nil {
		for _, field := range analysis.Fields {
			if slices.Contains(names, field.Name) {
				lines = append(lines, field.Line)
			}
		}
	}
	return lines
}

// isJustUnder reports whether the line closely follows one of the headings, which are in order.
func isJustUnder(headings []model.Line, line model.Line) bool {
	const reach = 8 // a trap frame's notice, with a blank after each line
	above, _ := slices.BinarySearch(headings, line)
	return above > 0 && line <= headings[above-1]+reach
}

// findKernelTrace takes no stack on trust, as those of other threads are printed far more often.
func (x *faultFinder) findKernelTrace(f *fault) {
	analysis := x.Target.Crash.Analysis
	if analysis != nil && analysis.Trace != nil {
		x.takeTrace(f, analysis.Trace)
		return
	}
	var best *model.Trace
	for _, trace := range f.stop.Traces {
		top := trace.Stack.Sites[0]
		atFault := f.site != nil && sameCode(top, f.site)
		if isCurrent(trace) && (atFault || x.frames.Has(trace.Stack, bugchecking)) && (best == nil || len(trace.Stack.Sites) > len(best.Stack.Sites)) {
			best = trace
		}
	}
	if best != nil {
		x.takeTrace(f, best)
	}
}

var (
	crashKeys  = knowledge.Frames("I8xProcessCrashDump KbdHidProcessCrashDump HkProcessCrashDump")
	crashTools = knowledge.Frames("myfault!* LiveKdD!*")
)

// howForced says how the dump was made on purpose, or returns "".
func (x *faultFinder) howForced(f *fault) (string, model.Line) {
	const byNotMyFault, dumpIt, deliberateNMI = "by NotMyFault (myfault.sys)", 0x5454414d, 0x4f4454
	switch {
	case x.passesThrough(f, crashKeys) != 0:
		return "from the keyboard", x.passesThrough(f, crashKeys)
	case f.is(0xe2, 0xdeaddead):
		return "by a person or a tool", f.bugcheck.Line
	case f.is(0x161):
		return "as a live dump, and the machine ran on", f.bugcheck.Line
	case f.is(0x1c8):
		return "with the power button", f.bugcheck.Line
	case f.is(dumpIt):
		return "by DumpIt, whose own stack means nothing", f.bugcheck.Line
	case f.isKind(0x80, deliberateNMI):
		return "by a non-maskable interrupt, most likely from a management console or hypervisor", f.bugcheck.ArgLines[0]
	}
	if i := x.frameIn(f, crashTools); i >= 0 && model.ModuleKey(f.trace.Stack.Sites[i].Module) == "livekdd" {
		return "by LiveKD, and the machine ran on", f.trace.FrameLine(i)
	}
	module, _ := x.Target.Crash.Analysis.Field("MODULE_NAME", "IMAGE_NAME")
	if model.ModuleKey(module.Value) != "myfault" {
		module.Line = 0
	}
	if m := x.Target.ModuleAt(f.ip.Value); m != nil && f.ip.Known && model.ModuleKey(m.Name) == "myfault" {
		module.Line = m.Line
	}
	if line := cmp.Or(x.passesThrough(f, crashTools), module.Line, commentWith(x.Target, "myfault.sys").Line); line != 0 {
		return byNotMyFault, line
	}
	if comment := commentWith(x.Target, "livekd"); comment.Line != 0 {
		return "by LiveKD, and the machine ran on", comment.Line
	}
	return "", 0
}

// commentWith returns the first line of the dump's comment that holds one of the texts, in any case.
func commentWith(t *model.Target, texts ...string) model.Fact {
	for _, comment := range t.Crash.Comments {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(comment.Value), text) }) {
			return comment
		}
	}
	return model.Fact{}
}
