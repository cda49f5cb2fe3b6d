package patterns

import (
	"time"

	"github.com/dumpscan/dumpscan/internal/waitgraph"
	"github.com/dumpscan/dumpscan/model"
)

// replyThresholds belong to wait-chain, and shape the graph for every detector.
var replyThresholds = []Threshold{
	{"reply_seconds", waitgraph.Defaults().ReplyTime.Seconds(), "A wait for an ALPC or LPC reply can be part of a chain once it is this old, or when the log shows no age."},
	{"port_clients", float64(waitgraph.Defaults().PortClients), "This many such waits on one port show that its server is stuck."},
}

// waitGraph is who waits for whom. For a thread t, with g := waitGraph.of(p):
//
//	g.Of(t).Blocks()     how many threads wait for it
//	g.Of(t).BlockedBy()  the root that keeps it waiting, or nil
//	g.Activity(t)        what it is doing, in words
var waitGraph = &shared[*waitgraph.Graph]{compute: func(p *Pass) *waitgraph.Graph {
	chain := *p
	chain.detector = &Detector{ID: "wait-chain", Thresholds: replyThresholds}
	return waitgraph.Build(p.Target, p.Stop, p.frames, waitgraph.Options{
		ReplyTime:   time.Duration(chain.Threshold("reply_seconds") * float64(time.Second)),
		PortClients: int(chain.Threshold("port_clients")),
	})
}}

// rootFindings holds the finding that explains each root of the graph.
var rootFindings = &shared[map[*waitgraph.Root]*Finding]{compute: func(*Pass) map[*waitgraph.Root]*Finding {
	return map[*waitgraph.Root]*Finding{}
}}

// hangOf returns the finding about the tree of waits that the thread is in, as its
// root or as a waiter, or nil. It sees only the detectors that have run.
func (p *Pass) hangOf(t *model.Thread) *Finding {
	if node := waitGraph.of(p).Of(t); node != nil {
		return rootFindings.of(p)[node.Root]
	}
	return nil
}
