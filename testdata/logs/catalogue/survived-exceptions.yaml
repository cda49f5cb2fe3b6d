about: A program survives its own exception, a delay load and a probe, and looks for an optional DLL.
silent: [software-exception, missing-dll, wild-code]
