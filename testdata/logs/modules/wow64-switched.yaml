about: The same process, after a switch to its 32-bit side.
silent: [module-collection, wow64-stack, duplicate-module, missing-symbols, truncated-stack]
