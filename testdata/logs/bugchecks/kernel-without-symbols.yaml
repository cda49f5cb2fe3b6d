about: The kernel's nameless frames are those that stop the machine, and are not blamed.
findings:
  - {pattern: bugcheck, severity: error, signature: "3b: c0000005"}
  - {pattern: missing-symbols, severity: info, signature: "system modules"}
