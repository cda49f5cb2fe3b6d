package patterns

// catalogueDetectors run last, as most of them add to a finding of the others.
func catalogueDetectors() []Detector {
	return []Detector{
		verifierStop, missingDLL, wildCode, managedHeapCorruption,
		threadStarvation, dpcBacklog, missingProcess, processFactory,
		verifierEnabled, truncatedDump, missingMemory, sosFailure,
	}
}

// reportUnder reports f. When another finding has raised the alarm already, f is
// only information, folded under that one.
func (p *Pass) reportUnder(alarm *Finding, f Finding) {
	if alarm != nil {
		f.Severity = Info
	}
	p.Link(alarm, p.Report(f))
}

// firstAlarm returns the first warning or error of the detectors, or nil.
func (p *Pass) firstAlarm(detectors ...Detector) *Finding {
	for _, d := range detectors {
		for _, f := range p.Found(d.ID) {
			if f.Severity > Info {
				return f
			}
		}
	}
	return nil
}
