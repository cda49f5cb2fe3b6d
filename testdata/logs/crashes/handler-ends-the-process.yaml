about: The crash handler that ends the process is not blamed.
findings:
  - {pattern: exception-stack-trace, severity: error, signature: "c0000005"}
