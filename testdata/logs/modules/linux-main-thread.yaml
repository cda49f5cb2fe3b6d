about: The main thread of a Linux process ends at the program's entry point, with no return address.
silent: [truncated-stack]
