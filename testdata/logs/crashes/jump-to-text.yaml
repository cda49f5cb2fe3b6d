about: There is no stack cookie, so the function returns into the text that overran it.
findings:
  - {pattern: stack-buffer-overrun, severity: warning, signature: no frame, says: [Stack buffer overrun], next: "dps @$csp"}
  - {pattern: invalid-pointer, severity: error, signature: no frame, caused_by: stack-buffer-overrun}
