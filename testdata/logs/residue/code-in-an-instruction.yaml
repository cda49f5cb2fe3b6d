about: The only hit is the operand of a comparison.
findings:
  - {pattern: coincidental-error-code, severity: info, confidence: certain, signature: STATUS_ACCESS_VIOLATION, says: [00d24a17, "cmp eax,0C0000005h", payroll!Filter]}
