about: NotMyFault's bad read is how the dump was forced.
silent: [invalid-pointer, exception-stack-trace]
findings:
  - {pattern: manual-dump, severity: info, signature: kernel, says: [The dump was forced by NotMyFault], next: "!process 0 3f"}
  - {pattern: bugcheck, severity: info, signature: d1, caused_by: manual-dump}
  - {pattern: missing-symbols, severity: info, signature: vendor modules}
