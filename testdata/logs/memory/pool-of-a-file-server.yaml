about: A file server caches a million files, and several small tags have an allocation for each.
silent: [pool-leak]
