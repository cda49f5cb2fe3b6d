about: The leader is far ahead, but the process is nine days old.
silent: [spiking-thread, distributed-spike]
not_checked: {spiking-thread: "!runaway 7"}
