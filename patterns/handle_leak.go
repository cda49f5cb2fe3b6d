package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var handleLeak = Detector{
	ID:        "handle-leak",
	Title:     "A process holds very many handles",
	Catalogue: "Handle Leak",
	Explanation: `A program that opens handles and does not close them keeps kernel objects, and the pool that they take,
until it exits. Most of them are of one type, which says where to look. To find the code, run "!htrace -enable"
in the live process, let it work, and read the stacks of "!htrace -diff".`,
	LookAlikes: `A few thousand handles are ordinary for System, explorer.exe and busy services, and System, lsass.exe, dns.exe
and database servers can need tens of thousands. The HandleCount of one object is not a process's.`,
	Severity: Warning,
	snapshot: snapshotHandleCount,
	Needs: []*Need{{What: "handle counts", Kernel: "!process 0 0", User: "!handle 0 0",
		Applies: func(t *model.Target) bool { return !t.DotnetDump },
		Shown: func(t *model.Target) bool {
			return len(t.Memory.Handles)+len(t.Memory.HandleTraces) > 0 || slices.ContainsFunc(t.Processes, func(p *model.Process) bool { return p.Handles.Known })
		}}},
	Thresholds: []Threshold{
		{"handles", 10000, "A process is reported with this many handles."},
		{"server_handles", 50000, "The same for System, lsass.exe, dns.exe and database servers."},
		{"growth_handles", 1000, "A count that rises over three listings, by half and by this many, is reported."},
		{"traced_handles", 20, "A stack is reported when !htrace -diff shows this many of its handles still open."},
	},
	Run: func(p *Pass) {
		findKernelHandleLeaks(p)
		findUserHandleLeak(p)
	},
}

var (
	databaseServers = []string{"sqlservr.exe", "oracle.exe", "mysqld.exe", "mongod.exe", "db2syscs.exe", "store.exe", "Microsoft.Exchange.Store.Worker.exe"}
	handleHungry    = slices.Concat([]string{"System", "lsass.exe", "dns.exe"}, databaseServers)
)

const handleLimit = "Windows allows a process about 16.7 million, but pool often runs out first."

func (p *Pass) tooManyHandles(image string, count int) bool {
	if isNamed(image, handleHungry) {
		return float64(count) >= p.Threshold("server_handles")
	}
	return float64(count) >= p.Threshold("handles")
}

func findKernelHandleLeaks(p *Pass) {
	counts, tables, total := map[*model.Process]int{}, map[*model.Process]*model.HandleTable{}, 0
	for _, table := range p.Target.Memory.HandleTables {
		listed := 0
		for _, row := range table.Types {
			listed += row.Count
		}
		if listed > counts[table.Process] {
			counts[table.Process], tables[table.Process] = listed, table
		}
	}
	count := func(process *model.Process) int { return cmp.Or(process.Handles.Value, counts[process]) }
	var holders []*model.Process
	for _, process := range p.Target.Processes {
		// A debugger that does not match the kernel can print any number.
		const most = 1 << 24
		if n := count(process); n <= most && !process.Exited() {
			if total += n; p.tooManyHandles(process.Image, n) {
				holders = append(holders, process)
			}
		}
	}
	reported := map[string]*Finding{}
	for _, process := range largestFirst(holders, count) {
		if first := reported[imageKey(process.Image)]; first != nil {
			if len(first.Subjects) < maxEvidence {
				first.Subjects = append(first.Subjects, processSubject(process))
				first.Details = append(first.Details, fmt.Sprintf("%s holds %s too.", processName(process), words.Number(count(process))))
			}
			continue
		}
		f := Finding{Confidence: Likely, Signature: imageKey(process.Image), Subjects: []Subject{processSubject(process)}, Evidence: cite(process.TableLine, process.ImageLine)}
		f.Summary = fmt.Sprintf("Suspected handle leak: %s holds %s", processName(process), words.Count(count(process), "handle"))
		if total > count(process) {
			f.Details = append(f.Details, fmt.Sprintf("That is %s of the handles of all the processes shown.", percentOf(count(process), total)))
		}
		if table := tables[process]; table != nil {
			top := describeHandleTypes(&f, table.Types)
			f.Details = append(f.Details, fmt.Sprintf("Of the %s that the log lists, %s are of type %s.", words.Number(counts[process]), percentOf(top.Count, counts[process]), top.Type))
		}
		f.Details, f.Next = append(f.Details, handleLimit), []Command{Commandf("!handle 0 3 %s", process.Address), "!poolused 2"}
		growth{}.describe(&f, nil)
		reported[imageKey(process.Image)] = p.Report(f)
	}
}

// describeHandleTypes names and cites the commonest type, and returns it.
func describeHandleTypes(f *Finding, types []model.HandleCount) model.HandleCount {
	top := slices.MaxFunc(types, func(a, b model.HandleCount) int { return a.Count - b.Count })
	f.Subjects, f.Evidence = append(f.Subjects, Subject{Kind: TypeSubject, Name: top.Type}), append(f.Evidence, cite(top.Line)...)
	return top
}

// leaksHandlesTo reports whether a handle-leak finding is mostly of that type of object.
func leaksHandlesTo(leak *Finding, objectType string) bool {
	return slices.Contains(leak.Subjects, Subject{Kind: TypeSubject, Name: objectType})
}

func findUserHandleLeak(p *Pass) {
	var history growth
	for _, totals := range p.Target.Memory.Handles {
		history = append(history, model.Figure{Line: totals.Line, Value: uint64(totals.Total)})
	}
	program, totals, opener := programOf(p.Target), p.Target.Memory.LatestHandles(), busiestOpener(p.Target)
	f := Finding{Confidence: Likely, Subjects: []Subject{{Kind: ProcessSubject, Image: program}}, Next: []Command{"!htrace -enable", "!htrace -diff"}}
	var kind string
	switch {
	case totals != nil && (p.tooManyHandles(program, totals.Total) || history.steady(uint64(p.Threshold("growth_handles")))):
		f.Summary = fmt.Sprintf("Suspected handle leak: %s holds %s", cmp.Or(program, "the process"), words.Count(totals.Total, "handle"))
		f.Evidence = cite(totals.Line)
		// The rows of a cut table may not include the commonest type.
		if slices.ContainsFunc(totals.Types, func(row model.HandleCount) bool { return 4*int64(row.Count) >= int64(totals.Total) }) {
			top := describeHandleTypes(&f, totals.Types)
			kind, f.Summary = top.Type, fmt.Sprintf("%s, %s of them of type %s", f.Summary, percentOf(top.Count, totals.Total), top.Type)
			f.Next = slices.Insert(f.Next, 0, Commandf("!handle 0 5 %s", top.Type))
		}
		if object := p.Target.Memory.MostOpened; object.Handles.Value >= uint64(totals.Total)/2 && object.Handles.Known() {
			f.Details = []string{fmt.Sprintf("One object, %s, has %s: it is being opened again and again.", cmp.Or(object.Name, "with no name"), words.Count(object.Handles.Value, "handle"))}
			f.Subjects, f.Evidence = append(f.Subjects, Subject{Kind: ObjectSubject, Name: object.Name}), append(f.Evidence, cite(object.Handles.Line, object.NameLine)...)
		}
		f.Details = append(f.Details, handleLimit)
		history.describe(&f, words.Number[uint64])
	case opener.Trace != nil && float64(opener.Count) >= p.Threshold("traced_handles"):
		f.Summary = fmt.Sprintf("Suspected handle leak: %s opened by one stack are still open", words.Count(opener.Count, "handle"))
	default:
		return
	}
	if name := p.blameWork(&f, opener.Trace); name != "" {
		f.Details = slices.Insert(f.Details, 0, fmt.Sprintf("%s opened %s since the trace's snapshot, and has not closed them.", name, words.Count(opener.Count, "handle")))
		f.Subjects, f.Next = append(f.Subjects, Subject{Kind: FrameSubject, Name: name}), []Command{moduleCommand(f.Blame.Module), "!htrace -diff"}
	} else if opener.Trace != nil {
		f.Evidence = append(f.Evidence, cite(opener.Trace.Line)...)
	}
	f.Signature = strings.Join(strings.Fields(imageKey(program)+" "+cmp.Or(kind, f.Signature)), " ")
	if leak := p.Report(f); kind == "Thread" {
		p.linkFrom(leak, nil, "thread-leak")
	}
}

// busiestOpener returns the stack with the most open handles in the last !htrace -diff.
func busiestOpener(t *model.Target) model.OpeningStack {
	traces := t.Memory.HandleTraces
	if len(traces) == 0 || len(traces[len(traces)-1].Stacks) == 0 {
		return model.OpeningStack{}
	}
	return slices.MaxFunc(traces[len(traces)-1].Stacks, func(a, b model.OpeningStack) int { return a.Count - b.Count })
}
