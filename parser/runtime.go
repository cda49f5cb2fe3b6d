package parser

import (
	"math"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// runtimeState follows !threadpool, !finalizequeue, !dumpasync and !exqueue.
type runtimeState struct {
	// mostReady is the largest count of any heap so far.
	mostReady int
	// chain is the innermost method of the async chain being read.
	chain model.AsyncChain
	queue *model.WorkQueue
}

var (
	threadPoolBlock = &block{name: "!threadpool", loose: true}
	finalizeBlock   = &block{name: "!finalizequeue", loose: true}
	asyncBlock      = &block{name: "!dumpasync", loose: true}
)

func runtimeGrammars() []*grammar {
	return []*grammar{
		form[poolWorkersLine](), form[poolField](), form[finalizeLine](), form[asyncChainHeader](), form[asyncRow](),
		form[workQueueHeader](), form[workItemRow](),
	}
}

// threadPool returns the pool that is being printed. A later !threadpool replaces an earlier one.
func (a *assembler) threadPool(l *line) *model.ThreadPool {
	if !a.in(threadPoolBlock) {
		a.enter(threadPoolBlock)
		a.sawMode(model.UserMode)
		a.stop.Runtime.Pool = &model.ThreadPool{Line: l.number}
	}
	return a.stop.Runtime.Pool
}

// poolWorkersLine is the old form of !threadpool.
//
//	Worker Thread: Total: 129 Running: 110 Idle: 0 MaxLimit: 2047 MinLimit: 12
type poolWorkersLine struct {
	Total   num `parser:"'Worker' 'Thread' ':' 'Total' ':' @@"`
	Running num `parser:"'Running' ':' @@"`
	Idle    num `parser:"'Idle' ':' @@"`
	Max     num `parser:"'MaxLimit' ':' @@"`
	Min     num `parser:"'MinLimit' ':' @@"`
}

func (g *poolWorkersLine) apply(a *assembler, l *line) bool {
	pool := a.threadPool(l)
	pool.Line, pool.IdleLine = l.number, l.number
	pool.Total, pool.Running, pool.Idle = model.Some(g.Total.count(l)), model.Some(g.Running.count(l)), model.Some(g.Idle.count(l))
	pool.Min, pool.Max = model.Some(g.Min.count(l)), model.Some(g.Max.count(l))
	return true
}

func (g grouped) count(l *line) int {
	return int(min(readNumber([]byte(g.digits(l)), 10), math.MaxInt32))
}

// poolField is a line of !threadpool with one figure.
//
//	CPU utilization: 3%
//	Workers Running:  110
//	Worker Max Limit: 32,767
//	Work Request in Queue: 24
type poolField struct {
	Label string  `parser:"( @'CPU' 'utilization' | 'Workers' @('Total' | 'Running' | 'Idle') | 'Worker' @('Min' | 'Max') 'Limit' | 'Work' @'Request' 'in' 'Queue' ) ':'?"`
	Value grouped `parser:"@@ '%'?"`
}

func (g *poolField) apply(a *assembler, l *line) bool {
	if g.Label == "CPU" && !a.in(threadPoolBlock) && len(a.session.commands) > 0 && !a.ran("!threadpool", "!tp") {
		return false
	}
	switch pool, figure := a.threadPool(l), model.Some(g.Value.count(l)); g.Label {
	case "CPU":
		pool.CPU, pool.CPULine = figure, l.number
	case "Total":
		pool.Total = figure
	case "Running":
		pool.Running, pool.Line = figure, l.number
	case "Idle":
		pool.Idle, pool.IdleLine = figure, l.number
	case "Min":
		pool.Min = figure
	case "Max":
		pool.Max = figure
	case "Request":
		pool.Queued, pool.QueuedLine = figure, l.number
	}
	return true
}

// finalizeLine starts !finalizequeue, or counts the objects of one heap.
//
//	SyncBlocks to be cleaned up: 0
//	generation 2 has 4372 finalizable objects (0000021c729bbef0->0000021c729c4790)
//	Ready for finalization 18,204 objects (0000021c729c49c0->0000021c729e82a0)
type finalizeLine struct {
	Start bool    `parser:"( @'SyncBlocks' 'to' Num 'cleaned' | 'generation' Num 'has'"`
	Ready grouped `parser:"| 'Ready' 'for' 'finalization' @@ )"`
	Rest  tail    `parser:"@@"`
}

func (g *finalizeLine) apply(a *assembler, l *line) bool {
	runtime := &a.stop.Runtime
	if g.Start || !a.in(finalizeBlock) {
		a.enter(finalizeBlock)
		a.sawMode(model.UserMode)
		runtime.Finalization = nil
	}
	if len(g.Ready.Parts) == 0 {
		return true
	}
	ready := g.Ready.count(l)
	if runtime.Finalization == nil {
		runtime.Finalization, a.runtime.mostReady = &model.Finalization{}, -1
	}
	if runtime.Finalization.Ready += ready; ready > a.runtime.mostReady {
		runtime.Finalization.Line, a.runtime.mostReady = l.number, ready
	}
	return true
}

// asyncChainHeader starts one chain of !dumpasync, innermost method first.
//
//	STACK 1
//	STACKS 2
type asyncChainHeader struct {
	Number short `parser:"('STACK' | 'STACKS') @@"`
}

func (*asyncChainHeader) apply(a *assembler, _ *line) bool {
	a.enter(asyncBlock)
	a.runtime.chain = model.AsyncChain{}
	return true
}

// asyncRow is a state machine or a task in a chain. With --coalesce a count stands
// in the object's place. SetOnInvokeMres is the continuation that wakes a thread in Task.Wait.
//
//	000001d4c2a1f3e8 00007ffc3e8d5a10 ( 0) Shop.Prices+<LoadAsync>d__4 @ 7ffc3e6c1d20
//	[12] 00007ffc3e8d7b48 System.Threading.Tasks.Task+SetOnInvokeMres
type asyncRow struct {
	State bool   `parser:"('[' Num ']' | Num) Num @('(' '-'? Num ')')?"`
	Type  dotted `parser:"( @@"`
	Name  tail   `parser:"| (?= Word) @@ )"`
}

func (g *asyncRow) apply(a *assembler, l *line) bool {
	if !a.in(asyncBlock) {
		return false
	}
	name, _, _ := strings.Cut(g.Type.text(l)+g.Name.text(l), " @")
	chain, all := &a.runtime.chain, &a.stop.Runtime.BlockingChains
	switch {
	case chain.Line == 0 && strings.Contains(name, ">d__"):
		*chain = model.AsyncChain{Line: l.number, Method: name}
	case chain.Line != 0 && strings.HasSuffix(name, "+SetOnInvokeMres") && len(*all) < maxInspected:
		*all = append(*all, *chain)
	}
	return true
}

// workQueueHeader starts one queue of !exqueue. The THREAD lines of its workers follow.
//
//	**** Critical WorkQueue( current = 0 maximum = 2 )
//	-> Priority 12 - ( Concurrency: 0/2 )
type workQueueHeader struct {
	Name     word `parser:"( '**' ('NUMA' 'Node' Num)? @@ 'WorkQueue'"`
	Priority num  `parser:"| '-' '>' 'Priority' @@ '-' '(' 'Concurrency' )"`
	Rest     tail `parser:"@@?"`
}

func (g *workQueueHeader) apply(a *assembler, l *line) bool {
	a.leave()
	a.sawMode(model.KernelMode)
	queue := &model.WorkQueue{Line: l.number, Name: g.Name.text(l)}
	if g.Priority.ok() {
		queue.Name = "Priority " + g.Priority.text(l)
	}
	a.runtime.queue, a.stop.Runtime.WorkQueues = queue, append(a.stop.Runtime.WorkQueues, queue)
	return true
}

// workItemRow is a work item that no thread has taken yet.
//
//	PENDING: WorkerRoutine nt!IopProcessWorkItem (8056bd1e) Parameter 8a2c4e10
//	PENDING: IoWorkerRoutine vendor!FlushWorker (f7a1c2d0) IoWorkItem 8a2c4e10 IoObject 8a2b1030 Context 00000000
//	ExWorkItem (ffffe00131a4c8d0) Routine vendor!FlushWorker (fffff80112a41c20) Parameter (ffffe00131a4c800)
type workItemRow struct {
	Routine symbol `parser:"( 'PENDING' ':' Word | ('ExWorkItem' | 'IoWorkItem') '(' Num ')' 'Routine' ':'? ) @@"`
	Rest    tail   `parser:"@@?"`
}

func (g *workItemRow) apply(a *assembler, l *line) bool {
	queue := a.runtime.queue
	if queue == nil {
		return false
	}
	a.leave()
	queue.Pending = append(queue.Pending, model.WorkItem{Line: l.number, Routine: a.site(g.Routine.bytes(l))})
	return true
}
