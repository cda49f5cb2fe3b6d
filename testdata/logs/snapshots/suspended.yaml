about: One thread has a suspend count of 1, where the others have none.
findings:
  - {pattern: suspended-thread, severity: info, signature: tallyd.exe, root: "0x214c"}
