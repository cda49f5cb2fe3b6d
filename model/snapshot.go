package model

// Snapshot describes a capture made by `dumpscan snapshot`.
type Snapshot struct{}
