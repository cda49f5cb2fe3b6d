about: Old debuggers put the code segment before the instruction's address.
findings:
  - {pattern: null-pointer, severity: error, signature: "kiln!Oven::Heat", blame: "kiln!Oven::Heat", says: ["NULL pointer: read of 0x0"], next: "!analyze -v"}
