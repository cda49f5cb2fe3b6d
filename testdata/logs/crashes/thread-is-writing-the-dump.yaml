about: Without .ecxr the stack is the dump writer's, which is not blamed.
findings:
  - {pattern: exception-stack-trace, severity: error, signature: "c0000005"}
