about: A walk of the heap stops at an object, but nothing has verified the heap.
silent: [managed-heap-corruption]
not_checked: {managed-heap-corruption: "!verifyheap"}
