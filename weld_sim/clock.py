"""Simulated time."""

from dataclasses import dataclass


@dataclass
class SimClock:
    """A clock that moves only while someone sleeps on it."""

    time: float = 1000.0

    def now(self) -> float:
        """Seconds."""
        return self.time

    def sleep(self, seconds: float) -> None:
        """Let time pass."""
        self.time += seconds
