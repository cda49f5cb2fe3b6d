package patterns

import "slices"

// Builtin returns the detectors that are written in Go. They run in this order, so
// one can build on the findings of those before it, and among findings of equal
// severity the earlier detector's is reported first.
func Builtin() []Detector {
	return slices.Concat(crashDetectors(), hangDetectors(), []Detector{incompleteSession}, cpuDetectors(), blockedDetectors(),
		memoryDetectors(), residueDetectors(), moduleDetectors(), catalogueDetectors())
}

// crashDetectors run from the most specific to the least, as the first finding of a
// crash leads its story and the others fold beneath it.
func crashDetectors() []Detector {
	return []Detector{
		manualDump, hardwareError, dpcWatchdog, stackOverflow, stackBufferOverrun, unloadedModule, useAfterFree, heapCorruption, poolCorruption,
		divideByZero, invalidHandle, managedException, cppException, nullPointer, invalidPointer, failFast, bugcheck, exceptionStackTrace,
	}
}

// hangDetectors puts those that judge one lock before those that judge a whole tree
// of waits, which take the former's findings as their consequences.
func hangDetectors() []Detector {
	return []Detector{loaderLock, lockContention, monitorContention, deadlock, orphanedLock, waitChain, blockedIRP, frozenProcess, suspendedThread, eventOwner}
}

func cpuDetectors() []Detector { return []Detector{distributedSpike, spikingThread, activityResonance} }

// blockedDetectors find threads that are stuck in a telling place. They run after the
// hang and CPU detectors, whose findings they link to.
func blockedDetectors() []Detector {
	return []Detector{messageBox, syncOverAsync, blockedFinalizer, unresponsiveWindow, threadpoolStarvation}
}

// memoryDetectors puts what holds memory before what follows from it.
func memoryDetectors() []Detector {
	return []Detector{threadLeak, handleLeak, zombieProcesses, zombiePageTables, poolLeak, sessionPool, heapLeak, managedLeak, insufficientMemory}
}

// residueDetectors judge what was found lying in memory.
func residueDetectors() []Detector {
	return []Detector{hiddenException, handledException, coincidentalErrorCode}
}

// moduleDetectors judge the modules, and then the quality of the log itself.
func moduleDetectors() []Detector {
	return []Detector{fakeModule, deviantModule, patchedCode, duplicateModule, moduleCollection, missingSymbols, truncatedStack, wow64Stack}
}

// catalogueDetectors run last, as most of them add to a finding of the others.
func catalogueDetectors() []Detector {
	return []Detector{
		verifierStop, missingDLL, wildCode, managedHeapCorruption,
		threadStarvation, dpcBacklog, missingProcess, processFactory,
		verifierEnabled, truncatedDump, missingMemory, sosFailure,
	}
}
