about: A call stands before the return address on a kernel raw stack.
findings:
  - {pattern: handled-exception, severity: info, confidence: certain, signature: handler, says: [real return address]}
silent: [hidden-exception]
