about: A thread is moving objects.
findings:
  - pattern: gc-in-progress
    severity: info
    says: ['A garbage collection is running, so managed threads are paused and the heap may look corrupt']
    next: '~1kv'
    signature: 'collecting'
