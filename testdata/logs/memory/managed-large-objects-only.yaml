about: Only the large objects are listed, so their share of the heap is unknown.
silent: [managed-leak]
not_checked: {managed-leak: "!dumpheap -stat"}
