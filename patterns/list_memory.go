package patterns

func memoryDetectors() []Detector { return nil }
