about: A small live heap beside much free space and garbage, in a 64-bit process that reserves terabytes.
silent: [managed-leak, insufficient-memory]
