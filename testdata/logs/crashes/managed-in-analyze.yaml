about: The type and message are only in the Key and Value pairs, and the stack is the managed one.
findings:
  - {pattern: managed-exception, severity: error, signature: "System.InvalidOperationException: depot!Depot.Queue.Drain", blame: Depot!Depot.Queue.Drain, says: [Collection was modified, Unhandled System.InvalidOperationException], next: "!pe -nested"}
