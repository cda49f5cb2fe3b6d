about: Both processors are busy, each in another vendor's filter.
findings:
  - {pattern: activity-resonance, severity: warning, confidence: likely, signature: moatmon wardsvc.exe, says: [wardflt, moatmon, No processor is idle], next: lmvm moatmon}
  - {pattern: spiking-thread, severity: warning, signature: wardsvc.exe wardflt!ScanStream, caused_by: activity-resonance}
  - {pattern: spiking-thread, severity: warning, signature: system moatmon!Rescan, caused_by: activity-resonance}
