about: Every thread is suspended more often than capturing can explain.
findings:
  - {pattern: frozen-process, severity: info, signature: tallyd.exe, says: [every one of its threads]}
silent: [suspended-thread]
