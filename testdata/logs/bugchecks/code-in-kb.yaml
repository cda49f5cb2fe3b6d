about: The log has only kb. The code is among the arguments of KeBugCheckEx, and the interrupted driver is a bystander.
silent: [dpc-watchdog]
findings:
  - {pattern: bugcheck, severity: error, signature: "44: nt!IopfCompleteRequest | storport!RaidUnitCompleteRequest", blame: storport!RaidUnitCompleteRequest, says: [Bugcheck 0x44 MULTIPLE_IRP_COMPLETE_REQUESTS], next: "!irp ffffc58a7e1b4010"}
  - {pattern: missing-symbols, severity: info, signature: vendor modules}
