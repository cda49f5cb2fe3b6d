about: A caller waits for a reply from a packaged app in deep freeze, and a debugger has stopped another process.
findings:
  - pattern: frozen-process
    severity: warning
    says: ["SearchApp.exe (pid e4c) is in deep freeze, and blocks 1 thread"]
    signature: "searchapp.exe"
  - pattern: wait-chain
    severity: warning
    root: "SearchApp.exe"
    caused_by: frozen-process
    signature: "ALPC port searchapp.exe"
  - pattern: frozen-process
    severity: info
    says: ["kilnsvc.exe (pid 5a0) is frozen"]
    signature: "kilnsvc.exe"
