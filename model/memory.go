package model

// Memory is what a target's log says of memory and handle use.
type Memory struct{}
