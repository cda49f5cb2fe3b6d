package model

// Crash is what a target's log says of exceptions and bugchecks.
type Crash struct {
	Bugcheck *Bugcheck
	// Exceptions holds each distinct exception in log order, harmless ones too.
	Exceptions []*Exception
}

// Bugcheck is the stop error of a kernel target.
type Bugcheck struct {
	Line Line
	Code Code
	// Name is as the log prints it, or empty.
	Name string
	Args [4]Optional[uint64]
}

// Chance says how far an exception had got when the debugger saw it.
type Chance string

// The chances. The zero value is unknown, as for an exception stored in a dump.
const (
	FirstChance  Chance = "first"
	SecondChance Chance = "second"
)

// Exception is one exception, from an event line, .exr, .lastevent or !analyze.
type Exception struct {
	Line   Line
	Code   Code
	Chance Chance
	// Resumed is set when the target ran on afterwards.
	Resumed bool
	// Stop is the stop at which it was printed.
	Stop   *Stop
	Thread ThreadRef
	// Address and Site are the faulting instruction.
	Address    Optional[Address]
	Site       *Site
	Parameters []uint64
}
