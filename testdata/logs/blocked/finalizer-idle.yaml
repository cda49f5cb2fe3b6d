about: A collection has just filled the queue, and the finalizer has not woken yet.
silent: [blocked-finalizer]
