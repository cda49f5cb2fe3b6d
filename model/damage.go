package model

// HeapError is damage that the heap manager reported: in !heap, or as a HEAP[...] message.
type HeapError struct {
	Line Line
	// Kind is an error type such as "HEAP_FAILURE_BLOCK_NOT_BUSY", from KindLine.
	Kind     string
	KindLine Line
	// Message is the text of a HEAP[...] line.
	Message     string
	Heap, Block Address
	BlockLine   Line
	// Trace is the stack that found the damage, or nil.
	Trace *Trace
}

// HeapBlock is what !heap -p -a says of the block that holds an address.
type HeapBlock struct {
	Line Line
	// Address is the one that was asked about.
	Address Address
	Freed   bool
	// Start and Size are the pages of a page-heap block, and User and UserSize the
	// part that the program asked for. Each is zero when not shown.
	Start, User    Address
	Size, UserSize uint64
	// Trace is the stack that freed it if it is Freed, and else the one that allocated it.
	Trace *Trace
}

// PoolBlock is the block that !pool marks as holding an address, or a damaged one.
type PoolBlock struct {
	Line    Line
	Address Address
	Size    uint64
	Tag     string
	Freed   bool
	// Damaged is set when !pool or !poolval finds its header or links wrong.
	Damaged bool
}

// VerifierStop is a stop of Application Verifier or of page heap.
type VerifierStop struct {
	Line    Line
	Code    Code
	Message string
	// Args holds its parameters, and ArgNotes says what each is.
	Args     []uint64
	ArgNotes []string
}
