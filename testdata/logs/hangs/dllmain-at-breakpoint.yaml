about: A breakpoint stops DllMain at the entry of a blocking call that it has not made yet.
silent: [loader-lock]
