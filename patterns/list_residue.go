package patterns

func residueDetectors() []Detector { return nil }
