about: A timer calls into a DLL that has gone.
silent: [invalid-pointer]
findings:
  - {pattern: unloaded-module, severity: error, signature: spellchk, blame: spellchk.dll, says: [after it was unloaded, ntdll!TppTimerpExecuteCallback], next: ".reload /unl spellchk.dll"}
