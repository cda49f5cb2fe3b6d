about: Three heaps of a 32-bit process are each under the threshold, and well over it together.
silent: [heap-leak]
not_checked: {heap-leak: "!heap -stat -h 00310000"}
