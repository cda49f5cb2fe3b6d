about: The name that !analyze gives to wrong symbols is no driver.
findings:
  - {pattern: bugcheck, severity: error, signature: "1a/41792"}
  - {pattern: missing-symbols, severity: info, signature: "system modules"}
