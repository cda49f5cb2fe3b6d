about: A worker waits in Dispatcher.Invoke, which is synchronous by design. It is no UI thread.
silent: [sync-over-async]
