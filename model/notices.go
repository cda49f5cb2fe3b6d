package model

// Notices holds what the debugger says of the dump and its own state.
type Notices struct{}
