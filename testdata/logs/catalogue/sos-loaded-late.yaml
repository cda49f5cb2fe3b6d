about: SOS is loaded after a command fails, and then answers one that prints no threads.
silent: [sos-failure]
