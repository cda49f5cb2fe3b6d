about: A block is freed with a live critical section in it.
findings:
  - pattern: verifier-stop
    severity: error
    says: ['Verifier stop 202: Freeing heap block containing an active critical section']
    blame: 'ledger!Session::Close'
    next: '!avrf'
    signature: 'stop 202 ledger!Session::Close'
silent: [verifier-enabled]
