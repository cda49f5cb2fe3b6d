about: Nine seconds after boot, the first session has no logon screen yet.
silent: [incomplete-session]
