package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var heapCorruption = Detector{
	ID:        "heap-corruption",
	Title:     "The process heap is corrupt",
	Catalogue: "Dynamic Memory Corruption (process heap)",
	Explanation: `The heap manager or Application Verifier found a block overrun, freed twice or otherwise damaged:
exception c0000374, the heap's failure routines on a stack, a report in !heap, or a verifier stop. An access violation
inside the heap manager is weaker evidence of the same. The stack shows who found the damage, and seldom who did it.
Run the program again under page heap (gflags /p /enable app.exe /full), which stops at the guilty instruction.`,
	LookAlikes: `Heap functions that are merely running, or waiting for the heap's lock. Fragmentation. A request that
the heap refuses for its size.`,
	Severity: Error,
	Run:      eachFault(judgeHeapCorruption),
}

// heapFailures says what each error type means. One that is not listed is damage of no known kind.
var heapFailures = map[string]string{
	"BLOCK_NOT_BUSY": doubleFree, "BUFFER_OVERRUN": "a block was overrun", "BUFFER_UNDERRUN": "a block was underrun", "ENTRY_CORRUPTION": "a block's header is damaged",
	"MULTIPLE_ENTRIES_CORRUPTION": "several headers are damaged", "USAGE_AFTER_FREE": "a freed block was written to", "FREELISTS_CORRUPTION": "a free list is damaged",
	"INVALID_ARGUMENT": "a pointer that is not a block was passed in", "CROSS_HEAP_OPERATION": "a block was passed to the wrong heap",
	"LFH_BITMAP_MISMATCH": doubleFree, "SEGMENT_LFH_DOUBLE_FREE": doubleFree,
}

const doubleFree = "a block was freed twice"

var heapComplaints = []string{"modified at", "nvalid address", "corrupt", "CORRUPTION", "incorrect", "missing last entry", "invalid signature", "c0000374"}

func isHeapDamage(e *model.HeapError) bool {
	if e.Message == "" {
		return !strings.HasSuffix(e.Kind, "_LIMIT")
	}
	return slices.ContainsFunc(heapComplaints, func(text string) bool { return strings.Contains(e.Message, text) })
}

// isHeapStop leaves out the stops for sizes, bad handles and plain access violations.
func isHeapStop(stop *model.VerifierStop) bool {
	return 6 <= stop.Code && stop.Code <= 0x12 && stop.Code != 9
}

// isAccessStop reports whether the stop is for an access violation, and gives the address.
func isAccessStop(stop *model.VerifierStop) bool {
	return (stop.Code == 2 || stop.Code == 0x13) && len(stop.Args) > 0
}

// complaints cites what the heap and the verifier said.
func (f *fault) complaints() []Evidence {
	var lines []model.Line
	if f.heap != nil {
		lines = append(lines, cmp.Or(f.heap.KindLine, f.heap.Line), f.heap.BlockLine)
	}
	if f.verifier != nil {
		lines = append(lines, f.verifier.Line)
	}
	return cite(lines...)
}

// heapSaid quotes the debug heap's message, if it adds anything to the code.
func (f *fault) heapSaid() string {
	if f.heap == nil || f.heap.Message == "" || strings.Contains(f.heap.Message, codeHeapCorruption.String()) {
		return ""
	}
	return "The heap said: " + words.Shorten(f.heap.Message, maxMessage)
}

// damagedAddress is the block that was complained of, or else the address that was touched, or zero.
func (f *fault) damagedAddress() model.Address {
	if block, _ := f.arg(knowledge.ArgBlock); block.Known {
		return model.Address(block.Value)
	}
	if f.heap != nil && f.heap.Block != 0 {
		return f.heap.Block
	}
	if f.verifier != nil {
		if i := slices.IndexFunc(f.verifier.ArgNotes, func(note string) bool { return strings.HasPrefix(note, "Heap block") }); i >= 0 {
			return model.Address(f.verifier.Args[i])
		}
	}
	return f.touched.Value
}

// overrunBlock returns the page-heap block whose guard page the fault hit, or nil.
func (p *Pass) overrunBlock(f *fault) *model.HeapBlock {
	for _, b := range p.Target.Crash.HeapBlocks {
		if at := f.touched.Value; f.touched.Known && !b.Freed && at >= b.User+model.Address(b.UserSize) && at-b.Start < model.Address(b.Size) {
			return b
		}
	}
	return nil
}

// faultsInside reports whether the faulting instruction is the allocator's own.
func (p *Pass) faultsInside(f *fault, allocator *knowledge.FrameSet) bool {
	if f.trace == nil || f.from < 0 {
		return f.site != nil && p.frames.Is(f.site, allocator)
	}
	stack := f.trace.Stack
	call := p.frames.Next(stack, allocator, f.from)
	const depth = 6
	return call >= 0 && call <= f.from+depth && !slices.ContainsFunc(stack.Sites[f.from:call], func(s *model.Site) bool {
		return !sameModule(s, stack.Sites[call])
	})
}

func judgeHeapCorruption(p *Pass, f *fault) {
	if f.bugcheck != nil || p.frameIn(f, bugchecking) >= 0 {
		return
	}
	v := verdict{victim: true}
	what := p.heapDamageKind(f)
	switch b := p.overrunBlock(f); {
	case b != nil:
		v.victim, v.Evidence = false, cite(f.touchedLine, b.Line)
		what = fmt.Sprintf("%s, at offset %s of a block of %s", f.attempt(), words.Number(uint64(f.touched.Value-b.User)), words.Count(b.UserSize, "byte"))
		if s := p.suspectOn(b.Trace, 0); s.site != nil {
			v.Details = []string{"Page heap stopped the overrun as it happened. The block was allocated by " + s.site.Name() + "."}
		}
	case f.code == codeHeapCorruption, f.heap != nil, f.verifier != nil && isHeapStop(f.verifier), p.passesThrough(f, knowledge.HeapFailure) != 0:
		v.Evidence = append(f.complaints(), cite(f.headline(), p.passesThrough(f, knowledge.HeapFailure))...)
	case (f.code == codeAccessViolation || f.code == 0 && f.managed == nil || f.fastFail.Known) && p.faultsInside(f, knowledge.HeapCalls):
		v.weak, v.Details = true, []string{"The fault is inside the heap manager, which fails when its own data is damaged or it is given a bad pointer."}
	default:
		return
	}
	process, _ := p.analysisOf(f).Field("PROCESS_NAME")
	pageHeap := string(cmp.Or(Commandf("gflags /p /enable %s /full", process.Value), "gflags /p /enable IMAGE /full"))
	// The second free is itself a bug, and its caller is on the stack.
	if what == doubleFree {
		v.victim, v.Details = false, []string{"The crash is at the second free. Page heap records the first: " + pageHeap}
	} else if v.victim {
		v.Details = append(v.Details, victimNote("heap")+" Page heap stops at the write itself: "+pageHeap)
	}
	v.Summary, v.Next = joinWords(": ", "Heap corruption", what), []Command{"!heap -s -v"}
	v.Details = slices.Insert(v.Details, 0, f.heapSaid())
	if at := f.damagedAddress(); at >= nullRegion && !v.weak {
		v.Subjects, v.Next = []Subject{{Kind: MemorySubject, Address: at}}, []Command{Commandf("!heap -x %s", at), Commandf("!heap -p -a %s", at)}
	}
	p.reportFault(f, v)
}

// heapDamageKind says what is wrong with the heap, if the log does.
func (p *Pass) heapDamageKind(f *fault) string {
	const alreadyFreed = 7
	bucket, _ := p.analysisOf(f).Field("FAILURE_BUCKET_ID")
	switch {
	case f.heap != nil && f.heap.Kind != "":
		return heapFailures[strings.TrimPrefix(f.heap.Kind, "HEAP_FAILURE_")]
	case f.verifier != nil && f.verifier.Code == alreadyFreed, strings.Contains(bucket.Value, "DOUBLE_FREE"):
		return doubleFree
	case f.verifier != nil:
		return strings.TrimPrefix(strings.ToLower(strings.TrimRight(f.verifier.Message, ". ")), "heaps ")
	case f.heap != nil && (strings.Contains(f.heap.Message, "past requested size") || strings.Contains(f.heap.Message, "DETECTED: after")):
		return heapFailures["BUFFER_OVERRUN"]
	case f.heap != nil && strings.Contains(f.heap.Message, "DETECTED: before"):
		return heapFailures["BUFFER_UNDERRUN"]
	}
	return ""
}
