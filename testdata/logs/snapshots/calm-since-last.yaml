about: A thread has run for most of its life, but not between two snapshots.
silent: [spiking-thread]
