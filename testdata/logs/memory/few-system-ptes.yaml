about: A 32-bit server is out of system page table entries. The unit touches each size.
findings:
  - {pattern: insufficient-memory, severity: warning, confidence: certain, signature: system PTEs, says: [412, 71 requests], next: "!sysptes 4"}
