package patterns

// moduleDetectors judge the modules, and then the quality of the log itself.
func moduleDetectors() []Detector {
	return []Detector{fakeModule, deviantModule, patchedCode, duplicateModule, moduleCollection, missingSymbols, truncatedStack, wow64Stack}
}
