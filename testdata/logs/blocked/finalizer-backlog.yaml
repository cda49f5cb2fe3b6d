about: Two heaps together have a backlog, and the log has no stacks.
findings:
  - {pattern: blocked-finalizer, severity: warning, confidence: likely, signature: backlog, says: ["1,350 objects"], next: "!threads"}
