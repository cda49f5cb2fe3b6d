about: Three threads ask for an SRW lock from one place.
findings:
  - pattern: lock-contention
    severity: warning
    says: ["3 threads wait for an SRW lock in kiln!Journal::Append"]
    confidence: likely
    signature: "SRW lock: kiln!Journal::Append"
