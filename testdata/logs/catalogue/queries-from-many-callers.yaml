about: Six queries are in flight, for four callers.
silent: [sql-pileup]
