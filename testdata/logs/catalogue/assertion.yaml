about: RtlAssert is waiting for an answer from the debugger.
findings:
  - pattern: assertion-failure
    severity: warning
    says: ['An assertion failed in ledger!Account::Withdraw']
    blame: 'ledger!Account::Withdraw'
    next: '~0kv'
    signature: 'ledger!Account::Withdraw'
