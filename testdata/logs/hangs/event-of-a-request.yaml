about: One of a thread's events is that of a socket request that another thread issued, shown in the old layout.
findings:
  - pattern: event-owner
    severity: info
    says: ["event ffffc20a5e009990", "device-control IRP ffffc20a57a1c010 in \\Driver\\AFD", "Thread ffffc20a51022080 issued"]
    next: "!fileobj ffffc20a5abbe050"
    signature: "kilnsvc.exe: device-control: afd"
