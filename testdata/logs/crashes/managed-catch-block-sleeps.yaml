about: A .NET catch block sleeps on top of the exception that it caught.
silent: [managed-exception, exception-stack-trace]
