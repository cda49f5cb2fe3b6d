about: A running thread holds a resource for which another has just begun to wait.
silent: [wait-chain]
not_checked: {wait-chain: "!thread ffffc20a51011080 1f"}
