about: A page could not be read for lack of pool, and not because of the disk.
silent: [hardware-error]
findings:
  - {pattern: insufficient-memory, severity: warning, signature: c000009a, says: [STATUS_INSUFFICIENT_RESOURCES], next: "!vm"}
  - {pattern: bugcheck, severity: error, signature: "7a: c000009a", says: [Bugcheck 0x7a KERNEL_DATA_INPAGE_ERROR], next: "!analyze -v", caused_by: insufficient-memory}
