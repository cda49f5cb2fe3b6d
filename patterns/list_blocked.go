package patterns

// blockedDetectors find threads that are stuck in a telling place. They run after the
// hang and CPU detectors, whose findings they link to.
func blockedDetectors() []Detector {
	return []Detector{messageBox, syncOverAsync, blockedFinalizer, unresponsiveWindow, threadpoolStarvation}
}
