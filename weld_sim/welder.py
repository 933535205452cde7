"""A power source behind a watchdog relay. Its inputs stay as they are set."""

import math

from weld_core.clock import Clock
from weld_core.trajectory import Outputs

IGNITION_S = 0.08
WATCHDOG_S = 0.18


class Welder:
    """The arc burns while its output is on and the heartbeat keeps changing.

    Attributes:
        arcs: When each arc lit and went out; for one that burns, when the relay would drop it.
        changes: Each time at which arc, gas or job were switched, with all outputs.
        misfires: So many of the next strikes fail.
        sticks: Whether the wire fuses to the work when the next arc ends.
        outputs: As last set.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock, self._alive_until, self._failed = clock, -math.inf, False
        self.arcs: list[list[float]] = []
        self.changes: list[tuple[float, Outputs]] = []
        self.misfires, self.sticks, self.outputs = 0, False, Outputs()

    @property
    def burning(self) -> bool:
        """Whether the arc is established."""
        return bool(self.arcs) and self.arcs[-1][0] <= self._clock.now() < self.arcs[-1][1]

    @property
    def stuck(self) -> bool:
        """Whether the wire is fused to the work."""
        return self.sticks and bool(self.arcs) and self._clock.now() >= self.arcs[-1][1]

    def blow_out(self) -> None:
        """Lose the arc until its output is switched on again."""
        self._failed = True
        self.set(self.outputs)

    def set(self, outputs: Outputs) -> None:
        """Take the controller's outputs."""
        now, old, self.outputs = self._clock.now(), self.outputs, outputs
        if (outputs.arc, outputs.gas, outputs.job) != (old.arc, old.gas, old.job):
            self.changes.append((now, outputs))
        if outputs.pulse != old.pulse:
            self._alive_until = now + WATCHDOG_S
        if outputs.arc and not old.arc:
            self._failed, self.misfires = self.misfires > 0, max(self.misfires - 1, 0)
        powered = outputs.arc and not self._failed and now < self._alive_until
        if self.arcs and now < self.arcs[-1][1]:
            self.arcs[-1][1] = max(self._alive_until if powered else now, self.arcs[-1][0])
        elif powered:
            self.arcs.append([now + IGNITION_S, max(self._alive_until, now + IGNITION_S)])
