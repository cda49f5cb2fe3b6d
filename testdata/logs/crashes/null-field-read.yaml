about: A dump with the current !analyze. The field at 0x18 of a NULL object is read.
silent: [invalid-pointer, use-after-free, manual-dump]
findings:
  - {pattern: null-pointer, severity: error, signature: "posting!Account::Balance", blame: "posting!Account::Balance", says: ["NULL pointer: read of 0x18"], next: ".ecxr; kv"}
