about: Loader snaps of a program that cannot start.
findings:
  - pattern: missing-dll
    severity: error
    says: ['ledger.exe needs ledgerdb.dll, which could not be loaded']
    next: 'lmf'
    signature: 'ledgerdb.dll for ledger'
