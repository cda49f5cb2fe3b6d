about: Eleven threads queue for a monitor whose owner waits for a database. The waiter is placed by the method that it shares with the owner.
findings:
  - pattern: monitor-contention
    severity: warning
    says: ["11 threads wait for monitor 1d44e6909f0 (System.Object), held by thread 12 (1a10)", "waits for a database in Kiln.Rates.Reload", "Thread 13 (1a20) asks for it in Kiln.Rates.Find"]
    blame: "Kiln.Rates.Reload"
    confidence: certain
    signature: "monitor system.object: Kiln.Rates.Find"
silent: [wait-chain]
