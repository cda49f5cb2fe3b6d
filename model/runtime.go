package model

// Runtime holds the state of thread pools and the .NET finalizer at one stop.
type Runtime struct {
	// Pool and Finalization are nil when the log does not show them.
	Pool         *ThreadPool
	Finalization *Finalization
	// BlockingChains holds the chains of !dumpasync on which a thread waits synchronously.
	BlockingChains []AsyncChain
	WorkQueues     []*WorkQueue
}

// ThreadPool is the .NET thread pool, from !threadpool.
type ThreadPool struct {
	// Line is the line of the running workers.
	Line                           Line
	Total, Running, Idle, Min, Max Optional[int]
	IdleLine                       Line
	// CPU is the machine's use of its processors, in percent.
	CPU     Optional[int]
	CPULine Line
	// Queued counts native requests only, so zero does not show that no work waits.
	Queued     Optional[int]
	QueuedLine Line
}

// Finalization is the queue of objects that wait for the finalizer, from !finalizequeue.
type Finalization struct {
	// Line is the line of the heap with the most ready objects.
	Line Line
	// Ready is the sum over all heaps.
	Ready int
}

// AsyncChain is async methods that await one another.
type AsyncChain struct {
	// Line is the line of the innermost method.
	Line Line
	// Method is the innermost method's state machine, as printed.
	Method string
}

// WorkQueue is one of the kernel's queues of work items, from !exqueue.
type WorkQueue struct {
	Line Line
	// Name is "Critical", "Delayed", "HyperCritical" or "Priority 12".
	Name    string
	Pending []WorkItem
}

// WorkItem is a routine that waits for a kernel worker thread.
type WorkItem struct {
	Line    Line
	Routine *Site
}
