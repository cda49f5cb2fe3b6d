package model

// Queues is the work that waits for a processor. Ready threads are in [Stop.Threads].
type Queues struct {
	// ReadyLine is the first line of !ready.
	ReadyLine Line
	// DPCLine is the heading of the latest !dpcs, and DPCs holds its rows.
	DPCLine Line
	DPCs    []DPC
}

// DPC is one queued deferred procedure call.
type DPC struct {
	Line      Line
	Processor int
	Address   Address
	// Routine is nil when its address has no symbol.
	Routine *Site
}
