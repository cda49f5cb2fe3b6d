about: The delay loader's exception is unhandled.
findings:
  - pattern: exception-stack-trace
    severity: error
    signature: 'c06d007e'
  - pattern: missing-dll
    severity: info
    says: ['A delay-loaded DLL was not found (c06d007e)']
    next: 'dpa a43b0ff6a0 L6'
    signature: 'c06d007e'
    caused_by: exception-stack-trace
