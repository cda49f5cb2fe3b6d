about: The interrupt that tells of a device's fault blames no code.
findings:
  - {pattern: bugcheck, severity: error, signature: "e6/26"}
  - {pattern: missing-symbols, severity: info, signature: "vendor modules"}
