about: Application Verifier stops at the second free, and breaks in.
silent: [invalid-handle]
findings:
  - {pattern: heap-corruption, severity: error, signature: "ntdll!RtlFreeHeap | kernel32!HeapFree | tagger!Buffer::Release", blame: "tagger!Buffer::Release", says: ["Heap corruption: a block was freed twice"], next: "!heap -x 07c41c98"}
