package patterns

// crashDetectors run from the most specific to the least, as the first finding of a
// crash leads its story and the others fold beneath it.
func crashDetectors() []Detector {
	return []Detector{
		manualDump, hardwareError, dpcWatchdog, stackOverflow, stackBufferOverrun, unloadedModule, useAfterFree, heapCorruption, poolCorruption,
		divideByZero, invalidHandle, managedException, cppException, nullPointer, invalidPointer, failFast, bugcheck, exceptionStackTrace,
	}
}
