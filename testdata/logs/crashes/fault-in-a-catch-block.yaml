about: A catch block faults. The C++ exception beneath it was caught.
findings:
  - {pattern: exception-stack-trace, severity: error, signature: "app!Log::Write", blame: "app!Log::Write"}
silent: [cpp-exception, nested-exceptions]
