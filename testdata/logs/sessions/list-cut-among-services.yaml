about: The process list breaks off among the services, long before the first user's shell.
silent: [incomplete-session]
not_checked: {incomplete-session: "!sprocess 0n1"}
