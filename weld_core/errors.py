"""The two ways in which the stack says no."""


class WeldError(Exception):
    """Base of every error that is meant for the user. Its text names the cause."""


class BadInput(WeldError):
    """A file, option or value cannot be used. The ``weld`` command exits with 2."""


class Refusal(WeldError):
    """The input is well formed, but going on would not be safe. ``weld`` exits with 1."""
