package patterns

import (
	"slices"

	"github.com/dumpscan/dumpscan/internal/waitgraph"
	"github.com/dumpscan/dumpscan/model"
)

// replyThresholds belong to wait-chain, and shape the graph for every detector.
var replyThresholds = []Threshold{
	{waitgraph.ReplyTimeThreshold, waitgraph.Defaults().ReplyTime.Seconds(), "A wait for an ALPC or LPC reply can be part of a chain once it is this old, or when the log shows no age."},
	{waitgraph.PortClientsThreshold, float64(waitgraph.Defaults().PortClients), "This many such waits on one port show that its server is stuck."},
}

// waitGraph is who waits for whom. For a thread t, with g := waitGraph.of(p):
//
//	g.Of(t).Blocks()     how many threads wait for it
//	g.Of(t).BlockedBy()  the root that keeps it waiting, or nil
//	g.Activity(t)        what it is doing, in words
var waitGraph = &shared[*waitgraph.Graph]{compute: func(p *Pass) *waitgraph.Graph {
	return waitgraph.Build(p.Target, p.Stop, p.frames, waitgraph.Tuned(p.run.options.Thresholds))
}}

// rootFindings holds the finding that explains each root of the graph.
var rootFindings = &shared[map[*waitgraph.Root]*Finding]{compute: func(*Pass) map[*waitgraph.Root]*Finding {
	return map[*waitgraph.Root]*Finding{}
}}

// lockFindings holds the finding about each single lock.
var lockFindings = &shared[map[*waitgraph.Object]*Finding]{compute: func(*Pass) map[*waitgraph.Object]*Finding {
	return map[*waitgraph.Object]*Finding{}
}}

// explainRoot makes f the finding about a tree of waits, and the cause of those about its locks.
func (p *Pass) explainRoot(root *waitgraph.Root, f *Finding) {
	rootFindings.of(p)[root] = f
	for _, o := range root.Objects {
		p.Link(f, lockFindings.of(p)[o])
	}
}

// hangOf returns the finding about the tree of waits that the thread is in, as its
// root or as a waiter, or nil. It sees only the detectors that have run.
func (p *Pass) hangOf(t *model.Thread) *Finding {
	if node := waitGraph.of(p).Of(t); node != nil {
		return rootFindings.of(p)[node.Root]
	}
	return nil
}

// The output in which hangs show.
var (
	needLocks = &Need{What: "lock listing", Kernel: "!locks", User: "!locks", Shown: func(t *model.Target) bool {
		return t.Ran("!locks", "!cs", "!critsec") || hasLock(t, func(kind model.LockKind) bool { return kind != model.Monitor })
	}}
	needSyncBlocks = &Need{What: "sync blocks", User: "!syncblk", Applies: isManaged, Shown: func(t *model.Target) bool {
		return t.Ran("!syncblk", "!dlk", "!mlocks") || hasLock(t, func(kind model.LockKind) bool { return kind == model.Monitor })
	}}
	needKernelThreads = &Need{What: "kernel threads", Kernel: "!process 0 3f", Shown: func(t *model.Target) bool {
		return anyThread(t, func(thread *model.Thread) bool { return thread.State != "" })
	}}
	needIRPs = &Need{What: "I/O requests", Kernel: "!irpfind", Shown: func(t *model.Target) bool {
		return anyStop(t, func(s *model.Stop) bool { return len(s.Waits.IRPs) > 0 })
	}}
)

func hasLock(t *model.Target, test func(model.LockKind) bool) bool {
	return anyStop(t, func(s *model.Stop) bool {
		return slices.ContainsFunc(s.Waits.Locks, func(lock *model.Lock) bool { return test(lock.Kind) })
	})
}

func anyThread(t *model.Target, test func(*model.Thread) bool) bool {
	return anyStop(t, func(s *model.Stop) bool { return slices.ContainsFunc(s.Threads, test) })
}
