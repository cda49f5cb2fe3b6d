package patterns

func hangDetectors() []Detector { return nil }
