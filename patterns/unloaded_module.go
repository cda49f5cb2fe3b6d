package patterns

import (
	"fmt"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var unloadedModule = Detector{
	ID:        "unloaded-module",
	Title:     "Code ran, or will return, in a module that has been unloaded",
	Catalogue: "Unloaded Module",
	Explanation: `A DLL or driver was unloaded while a thread, timer, callback or work item still pointed into it. Either
the crash is at such an address (or is bugcheck 0xCE or 0xD4), or a thread has such a frame and will crash when it
returns to it. The module's shutdown must cancel and wait for all its work.`,
	LookAlikes: `The list of unloaded modules is never empty. The debugger also puts an unloaded module's name on small
numbers, on raw stack memory, and on frames that it has only guessed.`,
	Severity: Error,
	Run:      findUnloadedModules,
}

func findUnloadedModules(p *Pass) {
	eachFault(judgeUnloaded)(p)
	reported := map[string]bool{}
	for _, f := range p.Found("unloaded-module") {
		reported[f.Signature] = true
	}
	var names []string
	stranded, clean := map[string][]*model.Trace{}, map[*model.Stack]bool{}
	for _, stop := range p.Target.Stops {
		for _, trace := range stop.Traces {
			if clean[trace.Stack] {
				continue
			}
			i := p.unloadedFrame(trace)
			if i < 0 {
				clean[trace.Stack] = isCurrent(trace) && !trace.Doubtful.Known && !(trace.Narrow && trace.EndsAtZero)
				continue
			}
			if name := model.ModuleKey(trace.Stack.Sites[i].Module); !reported[name] {
				if stranded[name] = append(stranded[name], trace); len(stranded[name]) == 1 {
					names = append(names, name)
				}
			}
		}
	}
	for _, name := range names {
		reportStrandedThreads(p, stranded[name])
	}
}

// unloadedFrame returns the first real frame that is in an unloaded module, or -1.
func (p *Pass) unloadedFrame(trace *model.Trace) int {
	for i, site := range trace.Stack.Sites {
		if !isCurrent(trace) || trace.Doubtful.Known && i > int(trace.Doubtful.Value) {
			break
		}
		// A 32-bit walk ends on whatever the last frame pointer leads to, where no thread starts.
		strayed := trace.Narrow && trace.EndsAtZero && i > 0 && i == len(trace.Stack.Sites)-1
		if p.isReallyUnloaded(site) && !strayed {
			return i
		}
	}
	return -1
}

// isReallyUnloaded rules out the damaged entries of the list, which start near zero and cover anything.
func (p *Pass) isReallyUnloaded(site *model.Site) bool {
	const largestImage = 0x8000000
	return site != nil && site.Unloaded && site.Offset.Value <= largestImage && !damagedEntries.of(p)[model.ModuleKey(site.Module)]
}

var damagedEntries = &shared[map[string]bool]{compute: func(p *Pass) map[string]bool {
	names := map[string]bool{}
	for _, m := range p.Target.Modules {
		if m.Unloaded && m.Start < nullRegion {
			names[model.ModuleKey(m.Name)] = true
		}
	}
	return names
}}

func judgeUnloaded(p *Pass, f *fault) {
	s := &suspect{}
	if p.isReallyUnloaded(f.site) && (!f.touched.Known || f.touched.Value >= nullRegion) {
		s.site, s.line = f.site, f.siteLine
	} else if m := p.unloadedAt(f); m != nil {
		s.site, s.line = &model.Site{Module: m.Name, Unloaded: true, Offset: model.Some(uint64(f.codeAddress() - m.Start))}, m.Line
	} else if !f.is(0xce, 0xd4) {
		return
	} else if named := p.namedBy(p.analysisOf(f)); named.site != nil && !knowledge.IsSystemModule(named.site.Module) {
		s = named
	}
	v := verdict{whole: true, culprit: s}
	v.Summary, v.Next = "Code ran in a driver that had been unloaded", []Command{"lm"}
	if s.site != nil {
		v.Summary, v.Next = "Code ran in "+s.site.Module+" after it was unloaded", []Command{Commandf(".reload /unl %s", s.site.Module), Commandf("ln %s", f.codeAddress())}
		v.Subjects, s.signature = []Subject{{Kind: ModuleSubject, Name: s.site.Module}}, model.ModuleKey(s.site.Module)
	}
	if f.label() != "" {
		v.Summary += " (" + f.label() + ")"
	}
	if f.trace != nil && f.from >= 0 {
		if caller := p.frames.Telling(f.trace.Stack, f.from+1); caller >= 0 && !f.trace.Stack.Sites[caller].Unloaded {
			v.Details = []string{fmt.Sprintf("It was reached from %s, which still had a pointer into it.", f.trace.Stack.Sites[caller].Name())}
		}
	}
	p.reportFault(f, v)
}

// codeAddress is where the thread was running, or was trying to.
func (f *fault) codeAddress() model.Address {
	if f.access == model.ExecuteAccess {
		return f.touched.Value
	}
	return f.ip.Value
}

// unloadedAt returns the unloaded module in which the fault is, if nothing has taken its place.
func (p *Pass) unloadedAt(f *fault) *model.Module {
	at := f.codeAddress()
	if at < nullRegion || f.site != nil && !f.site.Raw() || p.Target.ModuleAt(at) != nil || f.access != model.ExecuteAccess && f.touched.Value != at {
		return nil
	}
	for _, m := range p.Target.Modules {
		if m.Unloaded && m.Start >= nullRegion && m.Contains(at) {
			return m
		}
	}
	return nil
}

// reportStrandedThreads reports the stacks that run through one unloaded module.
func reportStrandedThreads(p *Pass, traces []*model.Trace) {
	site := traces[0].Stack.Sites[p.unloadedFrame(traces[0])]
	f := Finding{Signature: model.ModuleKey(site.Module), Blame: p.blame(site), Subjects: []Subject{{Kind: ModuleSubject, Name: site.Module}}}
	threads := map[*model.Thread]bool{}
	var labels []string
	for _, trace := range traces {
		if !threads[trace.Thread] {
			threads[trace.Thread] = true
			f.Subjects, f.Evidence = append(f.Subjects, threadSubject(trace.Thread)), append(f.Evidence, cite(trace.FrameLine(p.unloadedFrame(trace)))...)
			labels = append(labels, strings.TrimPrefix(threadName(trace.Thread), "thread "))
		}
	}
	f.Summary = fmt.Sprintf("%s %s still in %s, which has been unloaded", words.Count(len(threads), "thread"), words.Agree(len(threads), "is", "are"), site.Module)
	f.Details = []string{"The module went away without waiting for its work to end. A thread that goes on there will crash."}
	if labels[0] != "a thread" {
		f.Details = append(f.Details, words.Agree(len(labels), "Thread: ", "Threads: ")+words.List(labels, 4)+".")
	}
	f.Next = []Command{Commandf(".reload /unl %s", site.Module), "lm"}
	p.Report(f)
}
