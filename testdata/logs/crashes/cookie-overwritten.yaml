about: Fast-fail code 2 is a real overrun.
silent: [fail-fast]
findings:
  - {pattern: stack-buffer-overrun, severity: error, signature: badge!FormatName, blame: badge!FormatName, says: [Stack buffer overrun], next: "dps @$csp"}
