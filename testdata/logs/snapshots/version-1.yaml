about: A healthy process, with every kind of line of version 1. Users store such logs, so this one is never edited.
