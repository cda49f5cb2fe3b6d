about: "A chain crosses three processes: a join, an ALPC call and a mutex. Its root has made a call whose message is not printed."
findings:
  - pattern: wait-chain
    severity: warning
    says: ["blocks 3 threads in 2 processes", "owes the reply to ALPC message"]
    root: "scanner.exe"
    next: "!alpc /m ffffa80170002ce0"
    signature: "mutex: scanner.exe"
not_checked:
  wait-chain: "!alpc /m ffffa80170002ce0"
