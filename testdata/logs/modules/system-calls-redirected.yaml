about: A driver has redirected two system calls of a 32-bit kernel.
findings:
  - {pattern: patched-code, severity: warning, signature: nt system calls, says: [2 places], next: dps 804e27cc L1}
