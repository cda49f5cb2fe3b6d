about: Driver Verifier reports one inversion, in its long form and then its short one.
findings:
  - pattern: deadlock
    severity: error
    says: ["took 9b306f30 in kilndrv!OpenChannel, then kilndrv!RingLock in kilndrv!QueueBuffers"]
    blame: "kilndrv!OpenChannel"
    signature: "lock order: kilndrv!OnInterrupt & kilndrv!OpenChannel & kilndrv!QueueBuffers"
