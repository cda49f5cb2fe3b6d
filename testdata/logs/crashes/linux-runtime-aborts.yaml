about: The .NET runtime on Linux aborts for an exception that nothing handled.
findings:
  - {pattern: managed-exception, severity: error, signature: "no frame"}
  - {pattern: fail-fast, severity: error, signature: "no frame", caused_by: managed-exception}
