about: Ten threads read from sockets for one caller.
findings:
  - pattern: network-pileup
    severity: info
    says: ['10 threads wait for the network in ledger!Quotes::Fetch']
    blame: 'ledger!Quotes::Fetch'
    next: '~1kv'
    signature: 'ledger!Quotes::Fetch'
