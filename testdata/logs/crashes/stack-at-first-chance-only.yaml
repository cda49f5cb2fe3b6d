about: The stack was printed at the first chance, and the second chance has none.
findings:
  - {pattern: null-pointer, severity: error, signature: "vcruntime140!memcpy | app!Fill", blame: "app!Fill"}
