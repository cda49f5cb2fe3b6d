package patterns

func blockedDetectors() []Detector { return nil }
