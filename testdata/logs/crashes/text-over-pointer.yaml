about: A live second chance. The pointer is text, and the fault is in memcpy beneath the program's code.
silent: [null-pointer, stack-buffer-overrun]
findings:
  - {pattern: invalid-pointer, severity: error, signature: "msvcr90!memcpy | labelfmt+0x10e6", blame: labelfmt, says: [ello, "Invalid pointer: access to 0x6f6c6c65"], next: "!address 6f6c6c65"}
  - {pattern: missing-symbols, severity: info, signature: vendor modules}
