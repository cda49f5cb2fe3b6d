about: A DLL is cleaning up as the process exits.
findings:
  - pattern: exiting-process
    severity: info
    says: ['The process is exiting, so its other threads were killed, with any locks that they held']
    next: '~0kv'
    signature: 'exiting'
