about: A user's session has seventy times the pool of session 0.
silent: [session-pool]
