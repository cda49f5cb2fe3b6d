about: The driver that leaked is not on the stack, and only !analyze names it.
findings:
  - {pattern: bugcheck, severity: error, signature: "c4/62: tapeflt", blame: "tapeflt"}
silent: [verifier-enabled]
