about: A thread waits for a fast mutex that dt shows it to own.
findings:
  - pattern: deadlock
    severity: error
    says: ["waits for a fast mutex that it holds itself"]
    blame: "kilndrv!FlushQueue"
    signature: "fast mutex: kilndrv!FlushQueue"
