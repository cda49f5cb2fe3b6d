about: A thread that was calm for three days ran throughout the half minute between two snapshots.
findings:
  - {pattern: spiking-thread, severity: warning, confidence: certain, signature: tallyd.exe, root: "0x2150", says: [98% of a processor]}
