about: The rest of session 12 may be among the rows that the author removed.
silent: [incomplete-session]
