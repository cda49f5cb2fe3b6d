about: Only the end of !vm is pasted, where exited processes have no commit.
findings:
  - {pattern: zombie-processes, severity: warning, confidence: likely, signature: ping.exe, says: [6 processes], next: "!process 0 0 ping.exe"}
silent: [zombie-page-tables]
