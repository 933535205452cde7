"""What an operator's session holds: poses in which the arm rests, and sweeps of the laser."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from weld_core.camera import CameraModel
from weld_core.geometry import Array
from weld_core.profile import Profile
from weld_core.trajectory import JointLog
from weld_tracking.fitting import straight_faces

HOLD_S = 3.0
_STILL_RAD = 1e-4
_SETTLED_S = 0.3  # a reading from this long before the end of a hold is too old for it
_SWEEP_PERIOD_S = 0.009


class JointState(NamedTuple):
    """The arm at one time."""

    stamp: float
    positions: Array


class Photo(NamedTuple):
    """A colour image."""

    stamp: float
    color: Array
    camera: CameraModel


Event = JointState | Photo | Profile
"""From live devices, a bag or the simulator, in the order of arrival."""

Say = Callable[[str], None]


class Hold(NamedTuple):
    """A pose in which the arm has rested, with a sensor's reading from it, if there was one."""

    positions: Array
    reading: Photo | Profile | None


def holds(events: Iterable[Event]) -> Iterator[Hold]:
    """One for each time that the arm comes to rest for `HOLD_S`."""
    rest, reading, taken = None, None, False
    for event in events:
        if not isinstance(event, JointState):
            reading = event
        elif rest is None or not np.abs(event.positions - rest.positions).max() < _STILL_RAD:
            rest, taken = event, False
        elif not taken and event.stamp - rest.stamp >= HOLD_S:
            taken = True
            fresh = reading is not None and abs(event.stamp - reading.stamp) < _SETTLED_S
            yield Hold(event.positions, reading if fresh else None)


def plate_line(profile: Profile) -> Array:
    """The ends (2, 3) of a profile's main straight stretch, in the laser's frame; else NaN."""
    ends = np.append(straight_faces(profile), [np.nan, np.nan])[:2]
    return np.column_stack([ends.real, 0 * ends.real, ends.imag])


@dataclass
class Sweep:
    """The joint states that have gone by, and the `plate_line` of a hundred profiles a second."""

    states: list[JointState] = field(default_factory=list)
    stamps: list[float] = field(default_factory=list)
    lines: list[Array] = field(default_factory=list)

    def noting(self, events: Iterable[Event]) -> Iterator[Event]:
        """Pass events on."""
        due = -np.inf
        for event in events:
            if isinstance(event, JointState):
                if not self.states or event.stamp > self.states[-1].stamp:
                    self.states.append(event)
            elif isinstance(event, Profile) and event.stamp >= due:
                due = event.stamp + _SWEEP_PERIOD_S
                if np.isfinite(line := plate_line(event)).all():
                    self.stamps.append(event.stamp)
                    self.lines.append(line)
            yield event

    @property
    def joint_log(self) -> JointLog:
        """The joint states."""
        stamps, positions = zip(*self.states, strict=True)
        return JointLog(np.array(stamps), np.array(positions))
