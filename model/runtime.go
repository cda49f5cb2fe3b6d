package model

// Runtime is the state of the .NET runtime and of work queues at one stop.
type Runtime struct{}
