"""What the tool is to do along a seam, and one way of holding it while it does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator

from weld_core.curves import stations
from weld_core.geometry import Array
from weld_planning.course import Course
from weld_planning.manner import FREE, Manner
from weld_planning.planner import Berth
from weld_planning.timing import Accuracy
from weld_planning.tool_poses import ROLL_STEP

_RUNG_SPACING = 0.04


@dataclass(frozen=True)
class Sweep:
    """What the tool is to do along a course.

    Attributes:
        course: The seam.
        span: The first and last distance, which may lie beyond its ends.
        link: The frame that follows it.
        seam_from_link: That frame's pose for given holds.
        speed: In metres a second.
        accuracy: How well it must follow.
        berth: The room to keep.
        overlap: By how much passes run into each other; None if it must all be one.
        manner: The postures that it may use.
    """

    course: Course
    span: tuple[float, float]
    link: str
    seam_from_link: Callable[[Array], Array]
    speed: float
    accuracy: Accuracy
    berth: Berth
    overlap: float | None = None
    manner: Manner = FREE

    @property
    def scanning(self) -> bool:
        """Whether the laser follows the course, with the arc off."""
        return self.link == "laser"

    @cached_property
    def effort(self) -> PchipInterpolator:
        """A function of distance that rises by one for each 40 mm, and for each step of turning."""
        fine = stations(self.span[1] - self.span[0], 0.001) + self.span[0]
        effort = (fine - fine[0]) / _RUNG_SPACING + self.course.turning(fine) / ROLL_STEP
        return PchipInterpolator(fine, effort)

    def rungs(self) -> Array:
        """The distances at which to choose a hold."""
        effort = self.effort(self.effort.x)
        return np.interp(stations(effort[-1], 1), effort, self.effort.x)


@dataclass(frozen=True)
class Route:
    """Distances (n,) along a sweep, with the holds and joint positions there, and a mean cost."""

    sweep: Sweep
    distance: Array
    holds: Array
    positions: Array
    cost: float

    def _heading(self, distance: Array) -> Array:
        """What is added to a hold before it is interpolated.

        The laser must turn with the seam. The torch need not, and takes a corner at its own pace.
        """
        course = self.sweep.course
        return np.outer(course.heading_at(distance), (not self.sweep.scanning, 0, 0))

    @cached_property
    def _holds(self) -> PchipInterpolator:
        holds = np.unwrap(self.holds, axis=0) + self._heading(self.distance)
        return PchipInterpolator(self.sweep.effort(self.distance), holds)

    def poses(self, distance: Array) -> Array:
        """The poses of the sweep's link, with holds that change smoothly and never overshoot."""
        within = np.clip(distance, *self.distance[[0, -1]])
        holds = self._holds(self.sweep.effort(within)) - self._heading(within)
        return self.sweep.course.frames(distance) @ self.sweep.seam_from_link(holds)
