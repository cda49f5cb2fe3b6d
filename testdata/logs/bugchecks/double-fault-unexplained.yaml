about: A double fault whose stack the log does not show.
silent: [stack-overflow]
not_checked: {stack-overflow: "!thread"}
findings:
  - {pattern: bugcheck, severity: error, signature: 7f/8, says: ["Bugcheck 0x7f UNEXPECTED_KERNEL_MODE_TRAP: a double fault"], next: "!analyze -v"}
