"""What a node says about itself on ``/diagnostics``."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from weld_core.messages import header, message

SILENCE_S = 2.0


class Level(IntEnum):
    """``diagnostic_msgs/DiagnosticStatus``'s levels."""

    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(frozen=True)
class Health:
    """One line of a report, with any counts."""

    level: Level = Level.OK
    text: str = "ok"
    values: dict[str, Any] = field(default_factory=dict)


Check = Callable[[], Health]


def report(stamp: float, entries: dict[str, Health]) -> Any:
    """A ``diagnostic_msgs/DiagnosticArray``."""

    def status(name: str, health: Health) -> Any:
        pairs = [message("diagnostic_msgs/KeyValue", k, str(v)) for k, v in health.values.items()]
        return message(
            "diagnostic_msgs/DiagnosticStatus", int(health.level), name, health.text, "", pairs
        )

    statuses = [status(*entry) for entry in entries.items()]
    return message("diagnostic_msgs/DiagnosticArray", header(stamp, ""), statuses)


class Stream:
    """The pulse of something that should keep coming.

    Attributes:
        received: How many have come.
        lost: How many are known to be missing.
        problem: Why the last one was of no use, or why none can come.
    """

    def __init__(self) -> None:
        self.received, self.lost, self.problem = 0, 0, ""
        self._last, self._lost_at_check = -float("inf"), 0

    @property
    def age(self) -> float:
        """Seconds since the last one came, whatever its stamp says."""
        return time.monotonic() - self._last

    def beat(self) -> None:
        """One has come."""
        self._last, self.problem = time.monotonic(), ""
        self.received += 1

    def health(self) -> Health:
        """An error while it is silent or spoilt, and a warning after each loss."""
        counts = {"received": self.received, "lost": self.lost}
        newly_lost, self._lost_at_check = self.lost - self._lost_at_check, self.lost
        if self.problem:
            return Health(Level.ERROR, self.problem, counts)
        if self.age > SILENCE_S:
            text = "it has fallen silent" if self.received else "nothing has come yet"
            return Health(Level.ERROR, text, counts)
        if newly_lost:
            return Health(Level.WARN, f"{newly_lost} lost since the last report", counts)
        return Health(values=counts)
