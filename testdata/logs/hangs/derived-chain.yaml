about: The only locks shown are those of the chain that !analyze -hang derived.
findings:
  - pattern: deadlock
    severity: error
    says: ["Threads 1 (120) and 2 (130) wait for each other, with 1 more thread behind"]
    confidence: likely
    signature: "critical section"
