about: An unhandled exception wraps another, which the next command prints.
findings:
  - {pattern: managed-exception, severity: error, signature: "System.IO.FileNotFoundException: mscorlib!System.IO.__Error.WinIOError | depot!Depot.Rates..cctor", blame: Depot!Depot.Rates..cctor, says: ["Unhandled System.TypeInitializationException, caused by System.IO.FileNotFoundException"], next: "!pe -nested"}
