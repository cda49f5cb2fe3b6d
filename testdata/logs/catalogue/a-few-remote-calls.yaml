about: Four threads in one remote call, one in another, and three that read from sockets.
silent: [rpc-pileup, network-pileup, blocked-main-thread]
