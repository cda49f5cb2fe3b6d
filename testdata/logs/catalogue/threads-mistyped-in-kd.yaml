about: Someone meant !thread.
silent: [sos-failure]
