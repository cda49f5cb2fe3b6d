about: One stack was asked for with a count, and the paste ends inside the other.
silent: [truncated-stack]
