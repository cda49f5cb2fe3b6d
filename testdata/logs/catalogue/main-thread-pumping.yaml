about: A window waits for a message, the collector for work, and a thread is ending.
silent: [blocked-main-thread, gc-in-progress, exiting-process, assertion-failure]
