about: A collection has just filled the queue, and the finalizer has not woken yet. Another thread sleeps in an ordinary method named Finalize.
silent: [blocked-finalizer]
