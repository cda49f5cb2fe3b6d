about: No frame is to blame, so the bucket goes into the signature.
findings:
  - {pattern: bugcheck, severity: error, signature: "101: CLOCK_WATCHDOG_TIMEOUT_INVALID_CONTEXT_nt!KeAccumulateTicks"}
  - {pattern: missing-symbols, severity: info, signature: "vendor modules"}
