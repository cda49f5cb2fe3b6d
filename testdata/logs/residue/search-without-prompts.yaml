about: The rows of a search and of !address are pasted without their commands.
findings:
  - {pattern: coincidental-error-code, severity: info, signature: STATUS_ACCESS_VIOLATION, says: [77a1c2f4, table of error codes]}
not_checked: {coincidental-error-code: "!address 0018f1a4"}
