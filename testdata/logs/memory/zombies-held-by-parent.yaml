about: A runner's children have exited, and the page tables of two are shown to be empty.
findings:
  - {pattern: zombie-processes, severity: warning, signature: lint.exe, says: [7 processes, 6 lint.exe, runner.exe (pid 1b04)], next: "!handle 0 3 1b04 Process"}
  - {pattern: zombie-page-tables, severity: warning, confidence: certain, signature: lint.exe, says: [28 KB, table of 2 of them], caused_by: zombie-processes}
