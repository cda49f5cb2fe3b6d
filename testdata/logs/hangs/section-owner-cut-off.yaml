about: The log ends inside the list of stacks, so an owner that it lacks may well exist.
silent: [orphaned-lock]
