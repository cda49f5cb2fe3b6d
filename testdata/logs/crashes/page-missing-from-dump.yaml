about: A small dump lacks the pages that two running threads were about to read.
silent: [invalid-pointer, null-pointer, divide-by-zero, stack-overflow, heap-corruption]
