"""Split a profile into its straight faces. Everything here is in metres in the laser's frame."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from weld_core.geometry import Array
from weld_core.profile import Profile

_MAX_POINTS = 1400  # about 15 µm apart; finer sampling only resolves speckle
_MAX_FACES = 8
_MIN_TOLERANCE = 0.06e-3
_MIN_LENGTH = 0.6e-3
_MIN_RUN = 0.2e-3  # anything shorter is another surface crossing the line
_MAX_HOLE = 2.5e-3

Point = complex
"""x + jz: complex numbers rotate and intersect in the plane with little code."""


@dataclass(frozen=True)
class Face:
    """A straight stretch from ``start`` to ``end``, toward growing x, and its points' indices."""

    start: Point
    end: Point
    members: Array

    @property
    def length(self) -> float:
        """From end to end."""
        return abs(self.end - self.start)

    @cached_property
    def direction(self) -> Point:
        """The unit vector along the face."""
        return (self.end - self.start) / self.length

    @cached_property
    def slope(self) -> float:
        """Degrees by which the face rises toward growing x."""
        return math.degrees(math.atan2(self.direction.imag, self.direction.real))

    def height(self, point: Any) -> Any:
        """How far a point, or each of an array of them, lies above the face."""
        return ((point - self.start) / self.direction).imag

    def foot(self, point: Point) -> Point:
        """The nearest point on the face's line."""
        return complex(point - 1j * self.direction * self.height(point))

    def turn_to(self, other: "Face") -> float:
        """Degrees from this face to the next one along x; positive for a hollow."""
        return other.slope - self.slope

    def meets(self, other: "Face") -> Point:
        """Where the two faces' lines cross."""
        rate = (self.direction / other.direction).imag
        return self.start - self.direction * other.height(self.start) / rate


@dataclass(frozen=True)
class Outline:
    """A profile's returns, by growing x, with the faces among them, the best supported first."""

    points: Array
    faces: list[Face]
    tolerance: float


@njit(cache=True)
def _best_chord(points: Array, free: Array, tolerance: float) -> tuple[complex, complex]:
    """RANSAC without chance: of evenly spread chords, the one near the most free points."""
    best, origin, direction = -1.0, 0j, 1 + 0j
    stride = len(free) // 200 + 1
    for span in (len(free) // 6 + 1, len(free) // 24 + 1):
        for first in range(0, len(free) - span, max(span // 2, len(free) // 24, 1)):
            a, b = points[free[first]], points[free[first + span]]
            if a == b:
                continue
            along, score = (b - a) / abs(b - a), 0.0
            for k in range(0, len(free), stride):
                miss = ((points[free[k]] - a) * along.conjugate()).imag / tolerance
                score += max(1 - miss * miss, 0.0)
            if score > best:
                best, origin, direction = score, a, along
    return origin, direction


@njit(cache=True)
def _on_line(
    points: Array, free: Array, origin: complex, direction: complex, tolerance: float
) -> Array:
    """The free points in the largest group of unbroken runs along a line."""
    near, along, count = np.empty(len(free), np.int64), np.empty(len(free)), 0
    for index in free:
        local = (points[index] - origin) * direction.conjugate()
        if abs(local.imag) < tolerance:
            near[count], along[count] = index, local.real
            count += 1
    kept = run = group = best_start = best_stop = 0
    last_end = -np.inf
    for k in range(1, count + 1):
        if k < count and near[k] - near[k - 1] <= 4 and abs(along[k] - along[k - 1]) < 2 * _MIN_RUN:
            continue
        if k - run >= 4 and abs(along[k - 1] - along[run]) >= _MIN_RUN:
            if abs(along[run] - last_end) > _MAX_HOLE:
                group = kept
            last_end = along[k - 1]
            for j in range(run, k):
                near[kept] = near[j]
                kept += 1
            if kept - group > best_stop - best_start:
                best_start, best_stop = group, kept
        run = k
    return near[best_start:best_stop]


@njit(cache=True)
def fit_line(points: Array, members: Array) -> tuple[complex, complex]:
    """Total least squares: the centroid, and the unit direction toward growing x."""
    centroid = spread = 0j
    for index in members:
        centroid += points[index] / len(members)
    for index in members:
        offset = points[index] - centroid
        spread += offset * offset
    angle = math.atan2(spread.imag, spread.real) / 2
    return centroid, complex(math.cos(angle), math.sin(angle))


def make_face(points: Array, members: Array) -> Face:
    """The face through some of the points, ending at the first and the last of them."""
    origin, direction = fit_line(points, members)
    first, last = (((points.item(members[k]) - origin) / direction).real for k in (0, -1))
    return Face(origin + first * direction, origin + last * direction, members)


@njit(cache=True)
def _next_face(points: Array, free: Array, tolerance: float) -> Array:
    origin, direction = _best_chord(points, free, tolerance)
    members = _on_line(points, free, origin, direction, tolerance)
    for _ in range(2):
        if len(members):
            origin, direction = fit_line(points, members)
            members = _on_line(points, free, origin, direction, tolerance)
    return members


def thinned(profile: Profile) -> Profile:
    """The samples that the fit uses."""
    stride = -(-len(profile.x) // _MAX_POINTS) or 1
    return Profile(profile.stamp, profile.x[::stride], profile.z[::stride])


def find_faces(profile: Profile) -> Outline:
    """Take the best supported line out of the profile, again and again."""
    few = thinned(profile)
    points = (few.x + 1j * few.z).astype(complex)
    points = np.sort(points[np.isfinite(points)], kind="stable")
    if len(points) < 20:
        return Outline(points, [], _MIN_TOLERANCE)
    z = points.imag
    bends = np.abs(z[:-6:3] - 2 * z[3:-3:3] + z[6::3])
    noise = np.partition(bends, len(bends) // 2)[len(bends) // 2] / (0.6745 * 6**0.5)
    tolerance = max(3.5 * noise, _MIN_TOLERANCE)

    faces: list[Face] = []
    free = np.ones(len(points), bool)
    for _ in range(_MAX_FACES):
        members = _next_face(points, free.nonzero()[0], tolerance)
        if len(members) < 6:
            break
        free[members] = False
        face = make_face(points, members)
        middle = (face.start.real + face.end.real) / 2
        # A surface has one height at each x: what lies within a better face's span is a ghost.
        if face.length >= _MIN_LENGTH and not any(
            f.start.real < middle < f.end.real for f in faces
        ):
            faces.append(face)
    return Outline(points, sorted(faces, key=lambda face: -len(face.members)), tolerance)
