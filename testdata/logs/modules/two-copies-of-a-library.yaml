about: The program and a printer plug-in each bring their own libcurl.
findings:
  - {pattern: duplicate-module, severity: info, confidence: certain, signature: libcurl, says: [8.4.0.0, 7.61.0.0], next: lmv m libcurl*}
