about: A thread has run for nearly all of its 25 minutes.
findings:
  - {pattern: spiking-thread, severity: warning, confidence: likely, signature: tallyd.exe feedpoll+0x31a0, root: "0x2150", says: [started at feedpoll+0x31a0]}
