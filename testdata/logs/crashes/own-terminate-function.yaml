about: A library's own function named terminate waits for its workers.
silent: [fail-fast]
