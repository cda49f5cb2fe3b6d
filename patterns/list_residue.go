package patterns

// residueDetectors judge what was found lying in memory.
func residueDetectors() []Detector {
	return []Detector{hiddenException, handledException, coincidentalErrorCode}
}
