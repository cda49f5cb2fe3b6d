about: A flipped bit in one driver, and a run of zeros in another.
findings:
  - {pattern: patched-code, severity: warning, signature: tcpip one bit, says: [RAM]}
  - {pattern: patched-code, severity: warning, signature: ntfs zeroed, says: [64 bytes], next: u f73a2000}
