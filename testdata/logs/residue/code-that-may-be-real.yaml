about: One hit is in a global that records a failure and one on a heap, and the third value is no error code.
silent: [coincidental-error-code]
