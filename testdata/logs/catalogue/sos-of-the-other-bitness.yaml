about: The 32-bit SOS will not load into a 64-bit debugger.
findings:
  - pattern: sos-failure
    severity: info
    says: ['SOS and the dump differ in bitness: use the debugger and dump tool of the process''s own']
    next: '.effmach'
    signature: 'wrong architecture'
