package patterns

// memoryDetectors puts what holds memory before what follows from it.
func memoryDetectors() []Detector {
	return []Detector{threadLeak, handleLeak, zombieProcesses, zombiePageTables, poolLeak, sessionPool, heapLeak, managedLeak, insufficientMemory}
}
