about: The heap reports an overrun as an innocent caller frees a block.
findings:
  - {pattern: heap-corruption, severity: error, signature: "ntdll!RtlFreeHeap | ucrtbase!free_base | tagger!Index::Clear", blame: "tagger!Index::Clear", says: ["Heap corruption: a block was overrun"], next: "!heap -x 21e7a41c8d0"}
