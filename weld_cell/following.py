"""Whether the tip keeps to a trajectory, judged from joint states that lag it."""

from dataclasses import dataclass

import numpy as np

from weld_core.curves import interpolate
from weld_core.geometry import Array
from weld_core.robot import Robot
from weld_core.trajectory import Trajectory

MAX_LAG_S = 0.3
MAX_LEAD_S = 0.1
SPEED_WINDOW_S = 0.12
SPEED_TOLERANCE = 0.15
_SLACK_M = 0.00005
_START_S = 0.5
_PERIOD_S = 0.005


@dataclass(frozen=True)
class Fix:
    """One joint state, placed on the path.

    Attributes:
        elapsed: Its time since the goal was sent.
        tip: Where the tip was.
        planned: When the tip was meant to be at the nearest place where it may be by then.
        miss: Metres from that place; NaN if the joint state is.
    """

    elapsed: float
    tip: Array
    planned: float
    miss: float


@dataclass(frozen=True)
class TipPath:
    """The tip's planned positions, every 5 ms."""

    tips: Array

    @classmethod
    def of(cls, robot: Robot, trajectory: Trajectory) -> "TipPath":
        """Tabulate a trajectory."""
        times = np.arange(0, trajectory.duration + _PERIOD_S, _PERIOD_S)
        return cls(robot.tip(trajectory.at(times)))

    def fix(self, tip: Array, elapsed: float) -> Fix:
        """Place a tip on the stretch of the path where it may be by now."""
        first, last = (
            int(min(max(time / _PERIOD_S, 0), len(self.tips) - 1))
            for time in (elapsed - MAX_LAG_S, elapsed + MAX_LEAD_S)
        )
        misses = np.linalg.norm(self.tips[first : last + 1] - tip, axis=1)
        return Fix(elapsed, tip, (first + int(misses.argmin())) * _PERIOD_S, float(misses.min()))

    def late_start(self, fix: Fix, lag: float) -> bool:
        """Whether the tip, early in the goal, is further behind than ``lag`` seconds."""
        due = fix.elapsed - lag
        if not fix.planned < due < min(_START_S, len(self.tips) * _PERIOD_S):
            return False
        return bool(np.linalg.norm(self.tips[int(due / _PERIOD_S)] - fix.tip) > _SLACK_M)

    def wrong_speed(self, old: Fix, new: Fix) -> str:
        """How the tip's speed between two fixes departs from the plan's there, if it does.

        The plan is read from where the tip was, not from when, so a steady lag does not count.
        """
        waiting = old.elapsed < MAX_LAG_S and np.linalg.norm(old.tip - self.tips[0]) < _SLACK_M
        if waiting or (time := new.elapsed - old.elapsed) < SPEED_WINDOW_S:
            return ""
        first = round(old.planned / _PERIOD_S)
        ahead = self.tips[first : first + int(time / _PERIOD_S) + 2]
        there = interpolate(np.array([time]), _PERIOD_S * np.arange(len(ahead)), ahead)[0]
        due, gone = np.linalg.norm([there - ahead[0], new.tip - old.tip], axis=1)
        if abs(gone - due) <= SPEED_TOLERANCE * due + _SLACK_M:
            return ""
        return f"the travel speed is {1000 * gone / time:.1f} mm/s, not {1000 * due / time:.1f}"
