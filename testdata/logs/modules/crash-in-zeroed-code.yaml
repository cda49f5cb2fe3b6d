about: The faulting instruction lies in bytes that were overwritten, so the bugcheck is a consequence.
findings:
  - {pattern: patched-code, severity: warning, signature: ntfs zeroed, says: [inside the changed bytes]}
  - {pattern: bugcheck, severity: error, signature: "8e: c000001d", caused_by: patched-code}
