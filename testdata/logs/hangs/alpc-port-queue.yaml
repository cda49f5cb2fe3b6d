about: A port's main queue holds two requests that no server thread has picked up.
findings:
  - pattern: wait-chain
    severity: warning
    says: ["kilnsvc.exe blocks 2 threads", "None of its threads has picked up"]
    root: "kilnsvc.exe"
    signature: "ALPC port kilnsvc.exe"
