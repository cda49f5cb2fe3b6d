about: A 32-bit program shows a box whose text the log holds.
findings:
  - {pattern: message-box, severity: warning, signature: "payroll!Licence::Check", blame: "payroll!Licence::Check", says: [cannot be reached.], next: du 00d7a330}
