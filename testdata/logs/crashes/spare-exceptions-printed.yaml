about: The exceptions that the runtime makes in advance are printed by address.
silent: [managed-exception, stack-overflow]
