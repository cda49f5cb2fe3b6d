about: A program's own Terminate waits for a thread, and an export's name stands far from its function.
silent: [fail-fast, exception-stack-trace]
