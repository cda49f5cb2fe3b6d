about: The flags that any program has under a debugger.
silent: [verifier-enabled, verifier-stop]
