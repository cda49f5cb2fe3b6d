package model

// Snapshot describes a capture made by `dumpscan snapshot`. Its threads, times,
// handles, modules and address space are in the rest of the [Target], as a
// debugger's would be. Captures of one process in a row are stops of one target.
type Snapshot struct {
	Line Line
	// Version is that of the log's format.
	Version int
	PID     ID
	// Flags holds the PSS_CAPTURE_FLAGS that were requested.
	Flags uint32

	// Image is the path of the program.
	Image string

	// The list of a class that was not captured has no Line.
	Threads, Handles, Regions Listing
	// HandleDetails is set when the handles say more than their values, types and names.
	HandleDetails bool
	// Freed says whether the snapshot was released. It is unknown in a log cut short.
	Freed Optional[bool]
	// Failures holds the lines that tell of a failed call to Windows.
	Failures []Line
}

// Program returns the last part of Image.
func (s *Snapshot) Program() string { return (&Module{Path: s.Image}).FileName() }
