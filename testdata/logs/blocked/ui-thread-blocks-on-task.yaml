about: A button's handler reads Task.Result.
findings:
  - {pattern: sync-over-async, severity: warning, signature: Tallis.Desk.MainForm.OnRefresh, says: [UI thread], next: "!dumpasync"}
  - {pattern: unresponsive-window, severity: warning, signature: Tallis.Desk.MainForm.OnRefresh, caused_by: sync-over-async}
