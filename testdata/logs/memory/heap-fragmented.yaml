about: A large heap that is mostly free, and whose top size is one buffer.
silent: [heap-leak]
