about: The debugger notes RPC's routine exceptions and goes on.
silent: [exception-stack-trace]
