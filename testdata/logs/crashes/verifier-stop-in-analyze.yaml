about: "!analyze heads a verifier stop just as it does a bugcheck."
silent: [bugcheck]
findings:
  - {pattern: heap-corruption, severity: error, signature: "ntdll!RtlFreeHeap | tagger!Buffer::Release", blame: "tagger!Buffer::Release", says: ["Heap corruption: corrupted heap block suffix"], next: "!heap -x 07c44ff0"}
