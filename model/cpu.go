package model

// CPU is what a target's log says of processor time.
type CPU struct{}
