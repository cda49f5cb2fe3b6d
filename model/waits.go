package model

// Waits holds the locks, messages and I/O requests of one stop.
type Waits struct{}
