"""A seam as a smooth function of distance, with a frame to hang torch and laser poses on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline, make_interp_spline
from scipy.ndimage import gaussian_filter1d

from weld_core.curves import arclength, chain, interpolate, stations, turn_angles
from weld_core.errors import BadInput
from weld_core.geometry import Array, describe, dot, pose_from_axes, reject, unit
from weld_core.seam import Seam

CORNER_TURN = 0.015
"""The torch turns over this distance on either side of a corner."""

_STEP = 0.0001
_CORNER_BLUR = 0.00025  # passes 0.14 mm inside a right angle, so that the tip need not stop
_TURN_BLUR = CORNER_TURN / 3


def split_at_corners(seam: Seam) -> list[Seam]:
    """The legs of a seam, which share their end points.

    A point is a corner if the seam turns there by over 25 degrees, or if a curve through it
    would stray a millimetre from the straight lines to its neighbours.
    """
    chords = np.diff(seam.points, axis=0)
    turns, lengths = turn_angles(chords[:-1], chords[1:]), np.linalg.norm(chords, axis=1)
    for index in np.flatnonzero(turns > np.radians(150))[:1]:
        raise BadInput(f"the seam doubles back at {describe(seam.points[index + 1])}")
    sharp = (turns > np.radians(25)) | (turns * np.maximum(lengths[:-1], lengths[1:]) > 0.008)
    cuts = [0, *(np.flatnonzero(sharp) + 1), len(chords)]
    return [seam.take(slice(start, stop + 1)) for start, stop in pairwise(cuts)]


def _blur(values: Array, sigma: float) -> Array:
    """Gaussian smoothing that keeps both ends, and the slope there, where they are."""
    pad = int(4 * sigma / _STEP) + 1
    padded = np.pad(values, ((pad, pad), (0, 0)), mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, sigma / _STEP, axis=0)[pad:-pad]


def _dense(leg: Seam) -> Array:
    """Points and normals (n, 6) on a spline through a leg's points."""
    s = arclength(leg.points)
    at = stations(s[-1], _STEP)
    return np.hstack([CubicSpline(s, leg.points)(at), interpolate(at, s, leg.normals)])


@dataclass(frozen=True)
class Course:
    """A dense table along a seam.

    Attributes:
        distance: From the start, in metres.
        points: The path.
        normals: Toward the torch.
        reference: A direction square to the normal that never turns about it.
        heading: The angle about the normal from ``reference`` to the direction of travel.
        exact: The seam itself, of which ``points`` rounds the corners.
        corners: Its sharp corners (n, 3).
    """

    distance: Array
    points: Array
    normals: Array
    reference: Array
    heading: Array
    exact: Array
    corners: Array

    @classmethod
    def along(cls, seam: Seam) -> "Course":
        """Interpolate a seam, keeping its corners as sharp as constant speed allows."""
        legs = split_at_corners(seam)
        dense = chain([_dense(leg) for leg in legs])
        points = _blur(dense[:, :3], _CORNER_BLUR)
        normals = unit(_blur(dense[:, 3:], _TURN_BLUR))
        travel = unit(np.gradient(points, axis=0))
        steep = np.abs(dot(travel, normals)) > 0.9
        if steep.any():
            raise BadInput(f"the normal at {describe(points[steep.argmax()])} runs along the seam")
        forward = unit(reject(travel, normals))
        left = np.cross(normals, forward)
        turns = np.arctan2(dot(forward[1:], left[:-1]), dot(forward[1:], forward[:-1]))
        heading = np.append(0, np.cumsum(turns))[:, None]
        reference = np.cos(heading) * forward - np.sin(heading) * left
        heading = _blur(heading, _TURN_BLUR)[:, 0]
        corners = np.reshape([leg.points[0] for leg in legs[1:]], (-1, 3))
        return cls(arclength(points), points, normals, reference, heading, dense[:, :3], corners)

    @property
    def length(self) -> float:
        """Metres from end to end."""
        return float(self.distance[-1])

    @cached_property
    def _table(self) -> CubicSpline:
        columns = np.column_stack([self.points, self.normals, self.reference, self.heading])
        return make_interp_spline(self.distance, columns, k=2)

    def frames(self, distance: Array) -> Array:
        """``base_from_seam``: x forward, y to the left, z up. Past its ends it runs straight."""
        on_course = np.clip(distance, 0, self.length)
        rows = self._table(on_course) + (distance - on_course)[:, None] * self._table(on_course, 1)
        normals, reference, heading = unit(rows[:, 3:6]), rows[:, 6:9], rows[:, 9:]
        forward = np.cos(heading) * reference + np.sin(heading) * np.cross(normals, reference)
        return pose_from_axes(rows[:, :3], normals, forward)

    def point(self, distance: float) -> Array:
        """The origin of one of the `frames`."""
        return self.frames(np.array([distance]))[0, :3, 3]

    def heading_at(self, distance: Array) -> Array:
        """The heading at distances on the course."""
        return self._table(distance)[:, 9]

    def turn_from_corner(self, distance: Array) -> Array:
        """The heading, less that in the middle of a corner close by; NaN where there is none."""
        turn = np.full(len(distance), np.nan)
        for corner in self.corners:
            at = self.distance[[np.linalg.norm(self.exact - corner, axis=1).argmin()]]
            near = np.abs(distance - at) < 3 * CORNER_TURN
            turn[near] = self.heading_at(distance[near]) - self.heading_at(at)
        return turn

    def turning(self, distance: Array) -> Array:
        """The angle through which the frame has turned by each of some close, rising distances."""
        steps = np.diff(self.frames(distance)[:, :3, :3], axis=0)
        return np.append(0, np.cumsum(np.linalg.norm(steps, axis=(1, 2)) / np.sqrt(2)))
