about: Only the top of a healthy process list was pasted. The shell was born later than any of these.
silent: [incomplete-session]
not_checked:
  incomplete-session: "!sprocess 0n1"
