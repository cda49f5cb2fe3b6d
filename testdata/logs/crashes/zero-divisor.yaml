about: An integer division by zero on ARM64, whose registers have another layout.
findings:
  - {pattern: divide-by-zero, severity: error, signature: "mixer!Meter::Average", blame: "mixer!Meter::Average", says: [Division by zero], next: "!analyze -v"}
