package patterns

func crashDetectors() []Detector { return nil }
