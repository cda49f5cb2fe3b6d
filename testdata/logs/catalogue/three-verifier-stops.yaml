about: Each stop takes only its own stack, and two with one code are different bugs.
findings:
  - {pattern: verifier-stop, severity: error, signature: "stop 202"}
  - {pattern: verifier-stop, severity: error, signature: "stop 209 app!Queue::Close", blame: "app!Queue::Close"}
  - {pattern: verifier-stop, severity: error, signature: "stop 209 app!Cache::Drop", blame: "app!Cache::Drop"}
