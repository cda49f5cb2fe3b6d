about: One thread with a high number does not show how many there are.
silent: [thread-leak]
not_checked: {thread-leak: "!uniqstack"}
