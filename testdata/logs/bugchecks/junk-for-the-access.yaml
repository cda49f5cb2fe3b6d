about: With interrupts off, the third argument does not make the fault a jump.
findings:
  - {pattern: null-pointer, severity: error, signature: "a", says: [access to 0x0]}
  - {pattern: bugcheck, severity: error, signature: "a", caused_by: null-pointer}
