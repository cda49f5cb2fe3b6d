about: A dialog, a window caught painting, one being dragged, and breakpoints at the entries of MessageBoxW and NtReadFile.
silent: [message-box, unresponsive-window]
