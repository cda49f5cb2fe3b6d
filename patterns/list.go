package patterns

import "slices"

// Builtin returns the detectors that are written in Go. They run in this order, so
// one can build on the findings of those before it, and among findings of equal
// severity the earlier detector's is reported first.
func Builtin() []Detector {
	return slices.Concat(crashDetectors(), hangDetectors(), []Detector{incompleteSession}, cpuDetectors(), blockedDetectors(),
		memoryDetectors(), residueDetectors(), moduleDetectors(), catalogueDetectors())
}
