package patterns

func catalogueDetectors() []Detector { return nil }
