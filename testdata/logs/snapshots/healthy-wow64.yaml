about: A 32-bit process has two ntdll.dll and a fence above 2 GB, on a volume with no drive letter.
silent: [fake-module, duplicate-module, insufficient-memory]
