about: A proxy named version.dll sits beside the program and forwards to the real one.
findings:
  - {pattern: fake-module, severity: warning, confidence: certain, signature: version.dll, says: ['C:\Program Files\Tallis', is loaded too, has no checksum, proxy.pdb, no version data]}
  - {pattern: duplicate-module, severity: info, signature: version, caused_by: fake-module}
silent: [deviant-module]
