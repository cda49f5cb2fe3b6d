about: Modules load after a first-chance fault, so the program survived it.
silent: [exception-stack-trace]
