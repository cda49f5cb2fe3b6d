about: A monitor has waiters and, at this instant, no owner.
findings:
  - pattern: monitor-contention
    severity: warning
    says: ["20 threads", "changing hands"]
    signature: "monitor kiln.ledger"
silent: [orphaned-lock]
