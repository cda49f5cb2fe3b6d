about: Nine calls are queued, over five processors.
silent: [dpc-backlog]
