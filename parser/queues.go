package parser

import (
	"cmp"

	"github.com/dumpscan/dumpscan/model"
)

var (
	readyBlock = &block{name: "!ready", loose: true}
	dpcBlock   = &block{name: "!dpcs"}
)

func queueGrammars() []*grammar {
	return []*grammar{form[readyHeading](), form[dpcHeading](), form[dpcRow](), form[dpcUnread]()}
}

// readyHeading stands above the THREAD lines of one queue.
//
//	Processor 0: Ready Threads at priority 8
//	SharedReadyQueue fffff8015b1b0a00: No threads in READY state
//	KSHARED_READY_QUEUE fffff8015b1b0a00: (00) ****------------
type readyHeading struct {
	Queue bool `parser:"@( (('Processor' | 'SharedReadyQueue') Num ':')? ('Ready' 'Threads' 'at' 'priority' | 'No' 'threads' 'in' 'READY' 'state') | 'KSHARED_READY_QUEUE' Num ':' )"`
	Rest  tail `parser:"@@?"`
}

func (*readyHeading) apply(a *assembler, l *line) bool {
	a.enter(readyBlock)
	a.sawMode(model.KernelMode)
	a.stop.Queues.ReadyLine = cmp.Or(a.stop.Queues.ReadyLine, l.number)
	return true
}

// dpcHeading starts !dpcs.
//
//	CPU Type      KDPC       Function
type dpcHeading struct {
	Heading bool `parser:"@('CPU' 'Type' 'KDPC' 'Function')"`
}

func (*dpcHeading) apply(a *assembler, l *line) bool {
	a.enter(dpcBlock)
	a.sawMode(model.KernelMode)
	a.stop.Queues.DPCLine, a.stop.Queues.DPCs = l.number, nil
	return true
}

// dpcRow is one queued call.
//
//	2: Normal  : 0xffffd48f3b2a1c60 0xfffff80527a41b30 acmenic!InterruptDpc
type dpcRow struct {
	Processor short  `parser:"@@ ':' ('Normal' | 'Threaded') ':'"`
	Address   addr   `parser:"@@ Num"`
	Routine   symbol `parser:"@@?"`
	Rest      tail   `parser:"@@?"`
}

func (g *dpcRow) apply(a *assembler, l *line) bool {
	q := &a.stop.Queues
	if !a.in(dpcBlock) {
		a.enter(dpcBlock)
		a.sawMode(model.KernelMode)
		q.DPCLine = cmp.Or(q.DPCLine, l.number)
	}
	dpc := model.DPC{Line: l.number, Processor: g.Processor.count(l), Address: g.Address.address(l)}
	if g.Routine.ok() {
		dpc.Routine = a.site(g.Routine.bytes(l))
	}
	q.DPCs = append(q.DPCs, dpc)
	return true
}

// dpcUnread ends a queue whose next entry is not in the dump.
//
//	Failed to read DPC at 0xffffd48f3b2a1dd8
type dpcUnread struct {
	Address num `parser:"'Failed' 'to' 'read' 'DPC' 'at' @@"`
}

func (*dpcUnread) apply(a *assembler, l *line) bool {
	a.noteMissingData(l, false)
	return true
}
