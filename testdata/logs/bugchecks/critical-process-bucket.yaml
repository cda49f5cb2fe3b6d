about: The bucket holds part of the process's address, which stays out of the signature.
findings:
  - {pattern: bugcheck, severity: error, signature: "ef csrss.exe: 0xEF_csrss.exe_BUGCHECK_CRITICAL_PROCESS_ntdll!NtTerminateProcess"}
