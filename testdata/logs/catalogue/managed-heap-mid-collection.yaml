about: SOS finds a bad object while objects are being moved.
silent: [managed-heap-corruption]
not_checked: {managed-heap-corruption: '!verifyheap'}
