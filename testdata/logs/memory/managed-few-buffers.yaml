about: Twelve arrays are most of a modest heap, which may be a pool of buffers.
findings:
  - {pattern: managed-leak, severity: warning, confidence: possible, signature: "System.Byte[]", says: [870 MB is free space]}
