about: The stack ends before the fault, so the handler that stopped the machine is not blamed.
findings:
  - {pattern: bugcheck, severity: error, signature: "1e: c0000005"}
  - {pattern: exception-stack-trace, severity: error, signature: "1e: c0000005", caused_by: bugcheck}
