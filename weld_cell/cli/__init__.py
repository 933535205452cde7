"""The ``weld`` command. Each module serves some of its subcommands."""
