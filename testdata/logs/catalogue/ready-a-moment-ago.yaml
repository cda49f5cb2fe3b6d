about: A real-time thread runs, and another has been ready for a second.
silent: [thread-starvation]
