package patterns

func cpuDetectors() []Detector { return nil }
