about: Workers wait on a condition variable, and idle pool threads have a lock's name only as their nearest export.
silent: [lock-contention, suspended-thread]
