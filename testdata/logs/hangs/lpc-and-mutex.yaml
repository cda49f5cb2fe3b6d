about: An LPC client owns the mutex that its server thread waits for.
findings:
  - pattern: deadlock
    severity: error
    says: ["owes the reply to LPC message 2e4a1"]
    confidence: certain
    signature: "LPC message: glaze.exe & mutex: kilnsvc.exe"
