about: With no stack, the list of modules places the faulting instruction.
findings:
  - {pattern: bugcheck, severity: error, signature: "3b: tapeflt+0x1111", blame: "tapeflt"}
