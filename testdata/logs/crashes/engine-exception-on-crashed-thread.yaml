about: The spare ExecutionEngineException is the crashed thread's own, so it explains the crash.
findings:
  - {pattern: managed-exception, severity: error, signature: "System.ExecutionEngineException"}
