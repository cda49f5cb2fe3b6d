package patterns

func moduleDetectors() []Detector { return nil }
