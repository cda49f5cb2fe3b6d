about: A live kernel has code 0, and -show only explains a code.
silent: [bugcheck, hardware-error]
