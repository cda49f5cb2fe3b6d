about: On x86 a catch block runs on top of the exception that it caught.
silent: [exception-stack-trace, cpp-exception, fail-fast]
