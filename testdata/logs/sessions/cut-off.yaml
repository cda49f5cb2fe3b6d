about: The log ends inside the list, so the shell may simply not have been printed yet.
silent: [incomplete-session]
not_checked: {incomplete-session: "!sprocess 0n12"}
