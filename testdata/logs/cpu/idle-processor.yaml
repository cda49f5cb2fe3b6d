about: The idle thread has hours of time, and the compositor has minutes over days.
silent: [spiking-thread, activity-resonance]
