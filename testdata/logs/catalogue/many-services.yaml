about: A hundred service hosts, and a WerFault.exe that has ended.
silent: [process-factory, missing-process, error-reporting]
