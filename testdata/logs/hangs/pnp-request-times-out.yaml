about: "Bugcheck 0x9F: the thread that holds the Plug and Play lock is stuck removing a device."
findings:
  - pattern: blocked-irp
    severity: error
    says: ["remove-device IRP ffffc20a57a1c010"]
    blame: "kilndrv!WaitForUsers"
    signature: "pnp time-out: kilndrv!WaitForUsers"
  - pattern: bugcheck
    severity: error
    caused_by: blocked-irp
    signature: "9f/4: kilndrv!WaitForUsers"
