about: The server garbage collector's threads lead a process of unknown age, and the one shown waits for work.
silent: [distributed-spike, spiking-thread]
not_checked: {distributed-spike: "!runaway 7"}
