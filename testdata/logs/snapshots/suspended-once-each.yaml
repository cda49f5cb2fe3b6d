about: Every thread has a suspend count of 1, which capturing may have added.
silent: [suspended-thread, frozen-process]
