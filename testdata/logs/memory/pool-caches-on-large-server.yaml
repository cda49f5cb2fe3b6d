about: A file server's caches are its largest tags, and one counter has fallen below zero.
silent: [pool-leak]
