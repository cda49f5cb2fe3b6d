about: The hit is in writable data, but among other codes.
findings:
  - {pattern: coincidental-error-code, severity: info, confidence: certain, signature: STATUS_NO_MEMORY, says: [table of error codes, store!RetryableStatuses+0x10, c000012d]}
