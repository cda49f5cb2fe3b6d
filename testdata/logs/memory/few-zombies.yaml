about: Three different exited programs, Registry with no handles, and a busy lsass.exe. The page table shown is a live process's.
silent: [zombie-processes, zombie-page-tables, handle-leak]
