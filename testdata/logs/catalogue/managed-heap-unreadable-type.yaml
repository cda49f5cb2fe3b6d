about: The SOS of CLR 4 finds text where an object's type should be, and names the object before it.
findings:
  - {pattern: managed-heap-corruption, severity: error, says: [1f3a2c41e88 has lost its type], next: "!dumpobj 1f3a2c41e50"}
