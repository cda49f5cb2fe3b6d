about: The program handles an access violation and many C++ exceptions, and runs on until someone breaks in.
silent: [null-pointer, cpp-exception, managed-exception, exception-stack-trace, manual-dump]
