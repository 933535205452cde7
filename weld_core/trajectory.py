"""Joint trajectories as MotoROS2 runs them, and what the controller says back."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline

from weld_core.curves import interpolate
from weld_core.geometry import Array

START_TOLERANCE_RAD = 1e-4
"""MotoROS2 allows 30 encoder pulses; this is that at an assumed 300,000 pulses a radian."""

Window = tuple[float, float]
"""The start and the end of a pass, on the cell's clock."""


@dataclass(frozen=True)
class Trajectory:
    """One goal: times (n,) from zero, with positions and velocities (n, joints)."""

    times: Array
    positions: Array
    velocities: Array

    @property
    def duration(self) -> float:
        """The time of the last point."""
        return float(self.times[-1])

    def reversed(self) -> "Trajectory":
        """The same motion backward."""
        times = np.round(self.duration - self.times[::-1], 3)
        return Trajectory(times, self.positions[::-1], -self.velocities[::-1])

    @cached_property
    def _spline(self) -> CubicHermiteSpline:
        return CubicHermiteSpline(np.round(self.times, 3), self.positions, self.velocities)

    def at(self, times: ArrayLike, derivative: int = 0) -> Array:
        """The controller's interpolation: cubic between whole milliseconds, at rest outside."""
        return self._spline(np.clip(times, 0, self._spline.x[-1]), derivative)


@dataclass(frozen=True)
class JointLog:
    """Joint states: stamps (n,) in seconds, rising, and positions (n, joints)."""

    stamps: Array
    positions: Array

    def at(self, times: Array, *, max_silence: float = 0.05) -> Array:
        """Positions at the given times; NaN outside the log, or where it has a longer gap."""
        if len(self.stamps) < 2:
            return np.full((len(times), self.positions.shape[1]), np.nan)
        after = np.clip(np.searchsorted(self.stamps, times), 1, len(self.stamps) - 1)
        known = np.diff(self.stamps)[after - 1] <= max_silence
        known &= (times >= self.stamps[0]) & (times <= self.stamps[-1])
        return np.where(known[:, None], interpolate(times, self.stamps, self.positions), np.nan)


JointSource = Callable[[float, float], JointLog]
"""Gives the joint states between two times."""


def positions_at(source: JointSource, times: Array) -> Array:
    """Joint positions at the given times; NaN where they are not known."""
    start, stop = (times.min() - 0.1, times.max() + 0.1) if len(times) else (0.0, 0.0)
    return source(start, stop).at(times)


@dataclass(frozen=True)
class Outputs:
    """What the power source is told: arc, gas, the job's number, and the heartbeat's level."""

    arc: bool = False
    gas: bool = False
    job: int = 0
    pulse: bool = False


class Goal(StrEnum):
    """What became of the last trajectory sent."""

    NONE = "none"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    ABORTED = "aborted"


@dataclass(frozen=True)
class Feedback:
    """The controller's newest word.

    Attributes:
        stamp: When the positions were measured.
        positions: Joint positions in radians.
        goal: The state of the last goal.
        arc: Whether the power source reports a burning arc.
        fault: Why the controller aborted or cannot move; empty if all is well.
        stuck: Whether the power source reports that the wire is fused to the work.
        outputs_set: Whether the controller has confirmed the last `Outputs`, but for the pulse.
    """

    stamp: float
    positions: Array
    goal: Goal
    arc: bool
    fault: str = ""
    stuck: bool = False
    outputs_set: bool = True
