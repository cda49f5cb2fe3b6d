about: SOS fails, and then works.
silent: [sos-failure]
