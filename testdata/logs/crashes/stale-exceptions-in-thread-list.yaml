about: One thread has gone back to the pool since its exception, and another was only cancelled.
silent: [managed-exception]
not_checked: {managed-exception: "!pe 1c0a13f2210"}
