about: A server whose console sits at the logon screen.
silent: [incomplete-session]
