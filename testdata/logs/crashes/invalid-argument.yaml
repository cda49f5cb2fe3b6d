about: The debugger says "stack buffer overrun", but fast-fail code 5 is an invalid argument to the C runtime.
silent: [stack-buffer-overrun]
findings:
  - {pattern: fail-fast, severity: error, signature: "5: ucrtbase!wcscpy_s | badge!Settings::SetOwner", blame: "badge!Settings::SetOwner", says: ["Fail fast: a function was given an invalid argument"], next: ".ecxr; kv"}
