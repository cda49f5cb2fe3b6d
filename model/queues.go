package model

// Queues holds the scheduler's ready and DPC queues at one stop.
type Queues struct{}
