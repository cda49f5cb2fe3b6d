about: One monitor has two waiters and a busy owner, and three threads wait for a signal.
silent: [monitor-contention, wait-chain]
