about: The stack shows only WOW64, so the loader beneath it is not blamed.
findings:
  - {pattern: exception-stack-trace, severity: error, signature: "c0000005"}
  - {pattern: wow64-stack, severity: info, signature: "wow64"}
