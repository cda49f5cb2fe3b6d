about: Mutexes are held by another process, and by a thread that ended during the capture. Many handles keep a single exited process.
silent: [orphaned-lock, zombie-processes]
