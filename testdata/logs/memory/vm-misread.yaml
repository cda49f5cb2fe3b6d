about: A debugger that does not match the kernel prints impossible figures, and warnings that follow from them.
silent: [insufficient-memory]
