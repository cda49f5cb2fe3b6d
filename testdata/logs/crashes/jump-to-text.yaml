about: There is no stack cookie, so the function returns into the text that overran it.
findings:
  - {pattern: stack-buffer-overrun, severity: warning, signature: "", says: [Stack buffer overrun], next: "dps @$csp"}
  - {pattern: invalid-pointer, severity: error, signature: "", caused_by: stack-buffer-overrun}
