about: The kernel of Windows XP has fitted some of its routines to the processor, with jumps that stay inside it.
silent: [patched-code]
