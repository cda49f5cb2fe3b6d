about: A time travel trace opens at a breakpoint, which no dump writer left.
silent: [manual-dump]
