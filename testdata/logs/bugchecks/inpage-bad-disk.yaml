about: The disk failed the read.
findings:
  - {pattern: hardware-error, severity: error, signature: "disk: c0000185", says: ["A disk failed to read a page, with status c0000185"], next: "!blackboxntfs"}
  - {pattern: bugcheck, severity: error, signature: "7a: c0000185", caused_by: hardware-error}
