about: A timer calls into a DLL that has gone.
silent: [invalid-pointer]
findings:
  - {pattern: unloaded-module, severity: error, signature: spellchk, blame: spellchk.dll, says: [Code ran], next: ".reload /unl spellchk.dll"}
