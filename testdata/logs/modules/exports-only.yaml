about: ntdll has only its exports and the program nothing. A native image, and a module on no stack, do not count.
findings:
  - {pattern: missing-symbols, severity: info, signature: system modules, root: ntdll, says: ["No symbols for ntdll and ledger,", nearest export], next: .symfix}
