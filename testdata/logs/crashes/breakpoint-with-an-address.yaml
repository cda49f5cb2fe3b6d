about: A dump writer's breakpoint has no address, so this one is not taken for it.
silent: [manual-dump]
