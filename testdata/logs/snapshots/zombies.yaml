about: Handles keep 24 processes that have exited, and one that has not.
findings:
  - {pattern: zombie-processes, severity: warning, signature: tallyd.exe, says: [24 processes have exited, tallyd.exe keeps them]}
