about: On ARM64 the debugger prints no operand's address, so it comes from the registers.
findings:
  - {pattern: null-pointer, severity: error, signature: "mixer!Meter::Peak", blame: "mixer!Meter::Peak", says: ["NULL pointer: read of 0x10"], next: "!analyze -v"}
