about: A Linux core, in which the signal gives the address.
findings:
  - {pattern: null-pointer, severity: error, signature: "libdepot!Shelf::Count", blame: "libdepot!Shelf::Count", says: ["NULL pointer: read of 0x10"], next: ".ecxr; kv"}
