about: A 32-bit process, of which only the 64-bit modules and stack were printed.
findings:
  - {pattern: module-collection, severity: info, signature: wow64, says: [payroll], next: .effmach x86}
  - {pattern: wow64-stack, severity: info, signature: wow64, next: .effmach x86}
