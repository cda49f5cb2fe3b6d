package patterns

import (
	"fmt"
	"time"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
)

var dpcWatchdog = Detector{
	ID:    "dpc-watchdog",
	Title: "A processor stayed at a raised IRQL for too long",
	Explanation: `Bugcheck 0x133. With a first argument of 0, one DPC or interrupt routine ran past its allowance, and it is
on the stack. With 1, the processor spent too long at DISPATCH_LEVEL in all, and the stack shows only what ran last.
The top frames are the clock that noticed, so the blame goes to the first driver beneath its interrupt.`,
	LookAlikes: `A stack that is retiring DPCs without this bugcheck is ordinary. Bugcheck 0x101 is a processor that ignores
the clock altogether.`,
	Severity: Error,
	Run:      eachFault(judgeDPCWatchdog),
}

var clockInterrupt = knowledge.Frames("KiInterruptDispatch* KiInterruptSubDispatch* HalpClockInterrupt* HalpTimerClock* KeClockInterruptNotify KeAccumulateTicks KiUpdateRunTime KiIrqException*")

// beneathTheClock returns the frame that the watchdog's interrupt broke into, or -1.
func (p *Pass) beneathTheClock(f *fault) int {
	i := p.frameIn(f, clockInterrupt)
	if i < 0 {
		return f.from
	}
	sites := f.trace.Stack.Sites
	// Other frames stand between those of the clock, but the dispatch of one interrupt is short.
	for next := i; next >= 0 && next <= i+2; next = p.frames.Next(f.trace.Stack, clockInterrupt, i+1) {
		i = next
	}
	if i+1 == len(sites) {
		return -1
	}
	return i + 1
}

func judgeDPCWatchdog(p *Pass, f *fault) {
	if !f.is(0x133) {
		return
	}
	ticks := func(role knowledge.ArgRole) string {
		const tick, most = 15625 * time.Microsecond, 1 << 20
		if count, _ := f.arg(role); count.Known && count.Value < most {
			return words.Duration(time.Duration(count.Value) * tick)
		}
		return "its allowance"
	}
	v := verdict{Finding: Finding{Summary: "A processor stayed at DISPATCH_LEVEL for too long", Next: []Command{"!dpcs", "!running -it", "!dpcwatchdog"}}}
	switch {
	case f.isKind(0x133, 0):
		v.Summary, v.kind = "One DPC or interrupt routine ran for more than "+ticks("ticks allowed"), "single"
	case f.isKind(0x133, 1):
		v.Summary, v.kind = fmt.Sprintf("A processor spent more than %s at DISPATCH_LEVEL or above", ticks("ticks allowed")), "cumulative"
		if p.suspectOf(f).site != nil {
			v.Confidence, v.Details = Likely, []string{"The time is a total, so the frame that was running may be only the last of many."}
		}
	}
	v.Evidence = cite(f.bugcheck.Line, f.bugcheck.ArgLines[0])
	p.reportFault(f, v)
}
