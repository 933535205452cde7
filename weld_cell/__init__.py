"""The welding job, its guard, its records and the ``weld`` command."""
