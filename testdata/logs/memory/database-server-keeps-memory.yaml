about: A server with 256 GB has under 2% available, which is still 3.5 GB.
silent: [insufficient-memory]
