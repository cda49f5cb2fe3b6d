about: DllMain reads a file while it holds the loader lock, and nobody waits.
silent: [loader-lock]
