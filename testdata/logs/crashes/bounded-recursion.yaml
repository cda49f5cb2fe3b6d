about: A deep recursion that reaches the thread's start.
silent: [stack-overflow]
