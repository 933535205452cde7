"""The commands and their options, by subject. Nothing here imports a heavy library."""
