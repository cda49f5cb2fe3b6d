about: The pages that a sound kernel dump lacks, and an extension that is not SOS.
silent: [missing-memory, truncated-dump, sos-failure]
