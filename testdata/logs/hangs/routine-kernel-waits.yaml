about: Standing ALPC calls, a join, a wait for a child, a wait for several objects, a momentary mutex wait and resources without waiters.
silent: [wait-chain, deadlock, lock-contention, orphaned-lock]
not_checked:
  wait-chain: "!alpc /m ffffa80170002ce0"
