package parser

import (
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// !pstacks prints a tree of merged stacks, leaves first. Indentation cannot be
// trusted, but the counts give the shape away: a row that counts n threads belongs
// to the latest groups that add up to n.
//
//	~~~~ 1dc1d,1dc1e
//	   2 System.Threading.Monitor.Enter(Object)
//	~~~~ 1dc82
//	   1 System.Threading.Thread.Sleep(Int32)
//	3 Shop.Worker.Run()
var parallelStacksBlock = &block{name: "!pstacks", loose: true, end: endParallelStacks}

// maxMergedGroups bounds the groups that share one row, which keeps the work linear.
const maxMergedGroups = 256

// threadGroup is the threads at one leaf of the tree, and their stack so far.
type threadGroup struct {
	named  []*model.Thread
	size   int
	frames []frame
}

// parallelThreads names a leaf's threads, or the first few of them.
type parallelThreads struct {
	IDs tail `parser:"'~~' @@"`
}

func (g *parallelThreads) apply(a *assembler, l *line) bool {
	if !a.in(parallelStacksBlock) {
		a.enter(parallelStacksBlock)
	}
	a.sawMode(model.UserMode)
	group := &threadGroup{}
	for id := range strings.SplitSeq(g.IDs.text(l), ",") {
		if tid, ok := parseAddress(strings.Trim(id, ". ")); ok {
			t := a.stop.AddThread(model.ThreadRef{TID: model.ID(tid)}, l.number)
			group.named = append(group.named, t)
			a.records.thread(t, l.number)
		}
	}
	a.managed.groups = append(a.managed.groups, group)
	return true
}

// parallelFrame is a method and the number of threads in it.
type parallelFrame struct {
	Count  short `parser:"@@"`
	Method tail  `parser:"@@"`
}

func (g *parallelFrame) apply(a *assembler, l *line) bool {
	if !a.in(parallelStacksBlock) || !isMethod(g.Method.bytes(l)) {
		return false
	}
	f, groups, left := frame{site: a.site(g.Method.bytes(l)), line: l.number}, a.managed.groups, g.Count.count(l)
	if a.records.wanted() {
		a.records.frame(f.site, f.line)
	}
	for i := len(groups) - 1; i >= max(0, len(groups)-maxMergedGroups) && left > 0; i-- {
		if groups[i].size == 0 {
			groups[i].size = left
		}
		groups[i].frames = append(groups[i].frames, f)
		left -= groups[i].size
	}
	return true
}

func endParallelStacks(a *assembler) {
	b := &a.stack
	for _, group := range a.managed.groups {
		if len(group.frames) > 0 && len(group.named) > 0 {
			b.frames, b.hasArgs = group.frames, false
			b.trace = model.Trace{Kind: model.ManagedTrace, Unnamed: int32(max(0, group.size-len(group.named)))}
			a.addTrace(b.build(), group.named)
		}
	}
	a.managed.groups = nil
}
