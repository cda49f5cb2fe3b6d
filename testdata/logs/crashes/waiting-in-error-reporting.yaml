about: ProcDump took the dump later. One thread has crashed and waits for Windows Error Reporting.
findings:
  - {pattern: exception-stack-trace, severity: error, signature: "thumbs!Decoder::ReadRow", blame: "thumbs!Decoder::ReadRow", says: [Unhandled exception], next: ".exptr 0250f714; kv"}
  - {pattern: manual-dump, severity: info, signature: process, says: ["The dump was written on request: Manual dump"], next: "~*kv"}
