about: The host's main thread, a dedicated thread, one pool thread and Parallel.For wait for tasks, and the pool is busy because the processor is.
silent: [sync-over-async, threadpool-starvation]
