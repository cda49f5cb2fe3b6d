about: Two handles to one abandoned mutex make one finding.
findings:
  - {pattern: orphaned-lock, severity: warning, signature: abandoned mutex, says: [TallyJournal], next: "!handle 4 f"}
