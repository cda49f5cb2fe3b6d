about: The debugger only noted the access violation. The registers after it are those of the exit.
silent: [exception-stack-trace, invalid-pointer]
