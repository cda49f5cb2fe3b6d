about: A dedicated thread blocks on a task while twenty others wait for its lock.
findings:
  - {pattern: sync-over-async, severity: warning, signature: Tallis.Api.Secrets.Load, says: [holding a lock, 20 other threads]}
  - {pattern: monitor-contention, severity: warning, signature: "monitor system.object: Tallis.Api.Secrets.Load", caused_by: sync-over-async}
