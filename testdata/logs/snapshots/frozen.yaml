about: Windows has frozen the process.
findings:
  - {pattern: frozen-process, severity: info, signature: tallyd.exe, says: [is frozen]}
