about: A gentle slope of times, with no ages and no stacks.
silent: [distributed-spike, spiking-thread]
not_checked: {distributed-spike: "!runaway 7"}
