about: .NET has written to its own write barrier and thread look-up.
silent: [patched-code]
