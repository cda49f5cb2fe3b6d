about: The global flags of a program under Application Verifier.
findings:
  - pattern: verifier-enabled
    severity: info
    says: ['Page heap and Application Verifier are on, so speed and memory use are not those of a normal run']
    next: '!heap -p'
