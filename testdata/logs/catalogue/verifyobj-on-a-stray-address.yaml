about: Someone asks about an address that is no object, and the heap is sound.
silent: [managed-heap-corruption]
