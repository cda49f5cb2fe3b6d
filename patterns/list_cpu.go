package patterns

func cpuDetectors() []Detector { return []Detector{distributedSpike, spikingThread, activityResonance} }
