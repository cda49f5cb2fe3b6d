about: A tag holds 2 GB in two blocks, as a RAM disk would.
findings:
  - {pattern: pool-leak, severity: warning, confidence: possible, signature: nonpaged pool RamD, says: [on purpose]}
