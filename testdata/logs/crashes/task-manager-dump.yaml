about: "The old !analyze on a dump that was taken on request: its exception is at address 0."
silent: [null-pointer, exception-stack-trace]
findings:
  - {pattern: manual-dump, severity: info, signature: process, says: ["The dump was written on request: its breakpoint"], next: "~*kv"}
