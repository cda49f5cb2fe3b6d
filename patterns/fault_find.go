package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// faults holds the target's crashes, the surest first. Crash detectors run once for a
// target, so it covers all stops.
var faults = &shared[[]*fault]{compute: func(p *Pass) []*fault { return faultSearch.of(p).found }}

var faultSearch = &shared[*faultFinder]{compute: findFaults}

// maxFaults bounds the work on a log that catches crashes in a loop.
const maxFaults = 200

// faultFinder gathers faults from each kind of evidence in turn. Evidence of a fault
// that is already known is added to that one.
type faultFinder struct {
	*Pass
	found []*fault
	// skipped is the first line of evidence that maxFaults left unexamined, or zero.
	skipped model.Line
	// survived holds the codes after which the program has run on.
	survived map[model.Code]bool
	// firstChance holds the stops at which the program had yet to see an exception.
	firstChance map[*model.Stop]bool
	// lastLoad is the last line on which the running program loads a module.
	lastLoad model.Line
}

func findFaults(p *Pass) *faultFinder {
	x := &faultFinder{Pass: p, survived: map[model.Code]bool{}, firstChance: map[*model.Stop]bool{}}
	for _, e := range p.Target.Crash.Exceptions {
		if e.Resumed {
			x.survived[e.Code] = true
		}
		if e.Chance == model.FirstChance && e.Code != codeBreakpoint {
			x.firstChance[e.Stop] = true
		}
	}
	for _, list := range p.Target.ModuleLists {
		if list.Source == model.FromEvents && len(list.Modules) > 0 {
			x.lastLoad = max(x.lastLoad, list.Modules[len(list.Modules)-1].Line)
		}
	}
	x.fromBugcheck()
	x.fromExceptions()
	x.fromStacks()
	x.fromContexts()
	x.fromRecords()
	x.fromManaged()
	x.fromHeap()
	for _, f := range x.found {
		x.readInstruction(f)
	}
	return x
}

func (x *faultFinder) add(f *fault) { x.found = append(x.found, f) }

// hasRoom reports whether the evidence at the line may be examined, and notes it if not.
func (x *faultFinder) hasRoom(line model.Line) bool {
	if len(x.found) >= maxFaults {
		x.skip(line)
	}
	return len(x.found) < maxFaults
}

func (x *faultFinder) skip(line model.Line) { x.skipped = min(line, cmp.Or(x.skipped, line)) }

// noteSkippedFaults tells the reader that the search for crashes stopped short.
func noteSkippedFaults(p *Pass) {
	if line := faultSearch.of(p).skipped; line != 0 {
		p.NotChecked(fmt.Sprintf("only %d crashes of one target are examined; the first that was left out is at line %d, so split the log there", maxFaults, line))
	}
}

// stopAt returns the place, among the target's stops, of the one that holds the line.
func (p *Pass) stopAt(line model.Line) int {
	return max(0, sort.Search(len(p.Target.Stops), func(i int) bool { return p.Target.Stops[i].Line > line })-1)
}

// placeOf returns the place of a stop among the target's. Two can start on one line.
func (p *Pass) placeOf(stop *model.Stop) int {
	i := p.stopAt(stop.Line)
	for i > 0 && p.Target.Stops[i] != stop {
		i--
	}
	return i
}

// known returns the first fault that passes the test, or nil.
func (x *faultFinder) known(test func(*fault) bool) *fault {
	if i := slices.IndexFunc(x.found, test); i >= 0 {
		return x.found[i]
	}
	return nil
}

func (x *faultFinder) fromExceptions() {
	// Each breakpoint costs a look at all the stacks of its stop, which has but one event.
	const maxBreakpoints = 4
	breakpoints := map[*model.Stop]int{}
	early := commentWith(x.Target, "first chance exception").Line != 0
	all := x.Target.Crash.Exceptions
	for i, e := range all {
		if e.Code == codeBreakpoint && e.Chance != model.SecondChance {
			if breakpoints[e.Stop]++; e.Resumed || breakpoints[e.Stop] > maxBreakpoints {
				continue
			}
		}
		// The exception with which the log ends is the one that its reader came for.
		if !x.endsTheProgram(e) || i < len(all)-1 && !x.hasRoom(e.Line) {
			continue
		}
		f := &fault{stop: e.Stop}
		f.takeException(e)
		x.takeAnalysis(f)
		if early {
			f.doubt = "The dump's comment says that it was written at the first chance, so a handler may have taken it."
		}
		if x.findTrace(f); i > 0 {
			x.takeFirstChanceTrace(f, all[i-1])
		}
		if e.Code != codeBreakpoint || x.isHardBreakpoint(f) {
			x.add(f)
		}
	}
}

// endsTheProgram tells a crash from the many exceptions that are routine.
func (x *faultFinder) endsTheProgram(e *model.Exception) bool {
	const singleStep, fatalExit, threadName, clrNotice, dacNotice = 0x80000004, 0x40000015, 0x406d1388, 0x04242420, 0xe0444143
	switch {
	case !e.Event, x.Target.Crash.Bugcheck != nil:
		return false
	case e.Signal != "":
		return slices.Contains([]string{"SIGSEGV", "SIGBUS", "SIGABRT", "SIGFPE", "SIGILL"}, e.Signal)
	case e.Code>>28 == 4 && e.Code != fatalExit, slices.Contains([]model.Code{0, singleStep, codeWakeDebugger, codeApplicationHang, threadName, clrNotice, dacNotice}, e.Code):
		return false
	case e.Chance == model.FirstChance:
		// With no registers under it, the debugger may only have noted it and gone on, as it does for
		// RPC's codes and other facilities'. More of the same, or a module's loading, shows that it did.
		routine := e.Context == nil && (e.Repeats > 0 || x.survived[e.Code] || e.Code>>16 != 0xc000 || x.lastLoad > e.Line)
		return !e.Resumed && e.Code>>28 == 0xc && !routine
	}
	return true
}

var breakIns = knowledge.Frames("DbgUiRemoteBreakin LdrpDoDebuggerBreak LdrpInitializeProcess")

// isHardBreakpoint reports whether the program itself ran a breakpoint with nobody to
// catch it. Every other breakpoint is a debugger's or a dump writer's.
func (x *faultFinder) isHardBreakpoint(f *fault) bool {
	if f.exception.Chance == model.SecondChance {
		return true
	}
	if x.Target.Mode == model.KernelMode || f.exception.Resumed || f.trace == nil || f.from < 0 || f.ip.Known && f.ip.Value == 0 || x.frames.Has(f.trace.Stack, breakIns) {
		return false
	}
	if i := f.instruction(); x.frames.Is(f.trace.Stack.Sites[f.from], knowledge.Breaks) || i != nil && i.Mnemonic == "int" && i.Operands == "3" {
		f.doubt = "A dump that someone saved at a breakpoint in the program looks the same."
		return x.frames.Telling(f.trace.Stack, f.from) >= 0
	}
	return false
}

func (f *fault) takeException(e *model.Exception) {
	f.exception, f.code, f.codeLine = e, e.Code, e.Line
	if e.Address.Known {
		f.ip, f.site, f.siteLine = e.Address, e.Site, e.AddressLine
	}
	if e.Touched.Known && (e.Code == codeAccessViolation || e.Signal == "SIGSEGV") {
		f.access, f.touched, f.touchedLine = e.Access, e.Touched, e.TouchedLine
	}
	if e.Code == codeFastFail {
		f.fastFail = cmp.Or(e.Parameter(0), f.fastFail)
	}
	if e.Context != nil {
		f.takeContext(e.Context)
	}
}

// takeAnalysis takes from !analyze what the records have not given.
func (x *faultFinder) takeAnalysis(f *fault) {
	analysis := x.analysisOf(f)
	if analysis == nil {
		return
	}
	f.analysedThread = analysis.Thread
	if field, _ := analysis.Field("FAULTING_IP"); f.site == nil && analysis.Faulting != nil && analysis.Faulting.Module != "" {
		f.site, f.siteLine = analysis.Faulting, field.Line
	}
}

func (f *fault) takeContext(c *model.Context) {
	if f.context, f.ip = c, cmp.Or(f.ip, c.IP()); f.site == nil && c.Site != nil {
		f.site, f.siteLine = c.Site, c.SiteLine
	}
}

func (f *fault) instruction() *model.Instruction {
	if f.context == nil {
		return nil
	}
	return f.context.Instruction
}

// fromManaged gives each printed .NET exception to the crash that it explains, or makes it one.
func (x *faultFinder) fromManaged() {
	forAllThreads := slices.ContainsFunc(x.Target.Commands, func(c model.Command) bool {
		return c.AllThreads && (c.Name == "!pe" || c.Name == "!printexception")
	})
	held := map[model.Address]bool{}
	for _, stop := range x.Target.Stops {
		for _, t := range stop.Threads {
			if t.Managed != nil && t.Managed.ExceptionAddress != 0 {
				held[t.Managed.ExceptionAddress] = true
			}
		}
	}
	for _, e := range x.Target.Crash.Managed {
		if e.Nested || !x.hasRoom(e.Line) {
			continue
		}
		f := x.known(func(f *fault) bool {
			t := f.thread()
			sameThread := t == nil || !t.Number.Known || !e.Thread.Number.Known || t.Number == e.Thread.Number
			thrown := isManagedCode(f.code) || x.frameIn(f, knowledge.ManagedThrow) >= 0
			itsOwn := t != nil && t.Managed != nil && e.Object != 0 && t.Managed.ExceptionAddress == e.Object
			return f.managed == nil && f.bugcheck == nil && (f.stop == e.Stop || e.Unhandled) && (itsOwn || thrown && (sameThread || e.Asked) || sameThread && !e.Asked)
		})
		if f == nil {
			f = &fault{stop: e.Stop, from: -1}
			switch {
			case e.Type == threadAbort && !e.Unhandled, e.Asked && isSpare(e) && !held[e.Object]:
				continue
			case forAllThreads:
				f.doubt = "It was printed for each thread, and a thread keeps its last exception for a while after it has been handled."
			case e.Asked:
				f.doubt = "The exception was printed by its address, so it may be one that was handled long ago."
			case !e.Unhandled && slices.ContainsFunc(x.Target.Crash.Exceptions, func(event *model.Exception) bool { return event.Stop == e.Stop && event.Chance == model.FirstChance }):
				f.doubt = "The debugger stopped before any handler ran, so the program may yet catch it."
			}
			x.add(f)
		}
		f.managed = e
	}
}

// fromHeap gives the heap's and the verifier's complaints to the crash that they led to.
func (x *faultFinder) fromHeap() {
	crash := &x.Target.Crash
	faultAt := func(line model.Line) *fault {
		f := x.known(func(f *fault) bool { return f.bugcheck == nil && f.managed == nil })
		if f == nil {
			f = &fault{stop: x.Target.Stops[x.stopAt(line)], from: -1}
			x.findTraceAfter(f, line)
			x.add(f)
		}
		return f
	}
	for _, e := range crash.HeapErrors {
		if !isHeapDamage(e) {
			continue
		}
		f := faultAt(e.Line)
		if f.heap == nil || e.Kind != "" {
			f.heap = e
		}
		if e.Trace != nil && (f.trace == nil || len(f.trace.Stack.Sites) == 1) {
			f.trace, f.from = e.Trace, 0
		}
	}
	for _, stop := range crash.VerifierStops {
		switch {
		case isHeapStop(stop) || stop.Code == verifierInvalidHandle:
			f := faultAt(stop.Line)
			f.verifier = cmp.Or(f.verifier, stop)
		case isAccessStop(stop):
			if f := faultAt(stop.Line); !f.touched.Known && (f.code == 0 || f.code == codeAccessViolation) {
				f.code, f.codeLine, f.doubt = codeAccessViolation, cmp.Or(f.codeLine, stop.Line), ""
				f.touched, f.touchedLine = model.Some(model.Address(stop.Args[0])), stop.Line
			}
		}
	}
}
