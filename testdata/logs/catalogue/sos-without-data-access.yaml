about: SOS is loaded at the second attempt, but has no mscordacwks.dll.
findings:
  - pattern: sos-failure
    severity: info
    says: ['SOS lacks the data access library for this build of .NET']
    next: '.symfix'
    signature: 'no data access'
