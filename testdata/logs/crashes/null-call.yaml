about: Only a stack, from a saved context. Its top frame is address 0.
findings:
  - {pattern: null-pointer, severity: error, signature: "kiln!Plugin::Start", blame: "kiln!Plugin::Start", says: ["NULL pointer: jump to 0x0"], next: "dps @$csp L1"}
