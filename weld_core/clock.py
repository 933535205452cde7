"""Time, whether it is the computer's or simulated."""

from typing import Protocol


class Clock(Protocol):
    """The cell's time, in seconds."""

    def now(self) -> float:
        """The time."""

    def sleep(self, seconds: float) -> None:
        """Wait."""
