about: Pointers to handlers, a bare code, an address that follows no call, and one far from the export that names it.
silent: [hidden-exception, handled-exception]
