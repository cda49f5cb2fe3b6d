about: The fault is in generated code, so the runtime that called it is not blamed.
findings:
  - {pattern: exception-stack-trace, severity: error, signature: "no frame"}
