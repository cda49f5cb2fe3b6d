about: A count that doubles between two listings may be a program warming up.
silent: [handle-leak]
