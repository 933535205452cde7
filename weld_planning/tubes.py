"""Hollow sections that stand on a plate, placed by depth where the network sees a seam at one.

No view shows half of such a seam, and each loses it along the tube's silhouette. But the walls
are tall and all views add to them, so the section is fitted to those and set down on the plate.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import cKDTree

from weld_core.curves import resample, stations, tangents
from weld_core.geometry import Array, robust_plane, unit
from weld_core.seam import Seam
from weld_planning.surfaces import Surfaces
from weld_planning.views import View, seen_from

_CELL_M = 0.004
_TALL_M = 0.025  # above any clamp
_HALF_WIDTHS_M = (0.015, 0.2)
_LEAST_FITTED_M = 0.012
_LEAST_RADIUS_M = 0.005
_BLUR_M = 0.008  # of stereo matching, at the wall's foot and at its top
_AROUND_M = 0.035
_ON_WALL_M = 0.003
_MIN_POINTS = 100
_MIN_SHARE_WALLED = 0.6
_MIN_SHARE_SUSPECTED = 0.25
_STEP_M = 0.001
_MARGIN_PX = 21


@dataclass(frozen=True)
class Tube:
    """The loop at its foot, its height, and the network's mean belief where it saw that loop."""

    seam: Seam
    height: float
    confidence: float

    @property
    def wall(self) -> Array:
        """Points all over its outside, of which the views may have missed a side."""
        foot, heights = resample(self.seam.points, _CELL_M), stations(self.height, _CELL_M)
        return (foot[:, None] + np.outer(heights, (0, 0, 1))).reshape(-1, 3)

    def silhouette(self, view: View) -> Array:
        """The pixels that show it, or lie just beside it."""
        both_ends = np.vstack([self.seam.points, self.seam.points + (0, 0, self.height)])
        hull = cv2.convexHull(seen_from(view, both_ends)[0].astype(np.int32))
        filled = cv2.fillConvexPoly(np.zeros(view.frame.depth.shape, np.uint8), hull, (1,))
        return cv2.dilate(filled, np.ones((_MARGIN_PX, _MARGIN_PX))) > 0


def _outside(section: Array, spots: Array) -> Array:
    """Signed distances of spots, as x + jy, from a rectangle with round corners.

    A section is its middle's x and y, its yaw, half of each flat's length, and the corners' radius.
    A round tube has no flats.
    """
    x, y, yaw, along, across, radius = section
    local = (spots - complex(x, y)) * np.exp(-1j * yaw)
    a, b = np.abs(local.real) - along, np.abs(local.imag) - across
    return np.hypot(a.clip(0), b.clip(0)) + np.maximum(a, b).clip(max=0) - radius


def _outward(section: Array, spots: Array) -> Array:
    slopes = [_outside(section, spots + step) - _outside(section, spots) for step in (1e-6, 1e-6j)]
    return unit(np.column_stack([*slopes, np.full(len(spots), 1e-12)]))


def _outline(section: Array) -> Array:
    """Anticlockwise points (n, 2)."""
    x, y, yaw, along, across, radius = section
    arcs = radius * np.outer(1j ** np.arange(4), np.exp(1j * np.linspace(0, np.pi / 2, 90)))
    middles = along * np.array([1, -1, -1, 1]) + 1j * across * np.array([1, 1, -1, -1])
    ring = complex(x, y) + np.exp(1j * yaw) * (middles[:, None] + arcs).ravel()
    return resample(np.append(ring, ring[0]).view(float).reshape(-1, 2), _STEP_M)


def _spots(points: Array) -> Array:
    return points[:, 0] + 1j * points[:, 1]


def _guesses(tall: Array) -> Iterator[Array]:
    """A section round each group of points that stand over the plate."""
    low = tall[:, :2].min(axis=0) - 2 * _CELL_M
    cells = ((tall[:, :2] - low) // _CELL_M).astype(int)
    counts = np.zeros(cells.max(axis=0)[::-1] + 3)
    np.add.at(counts, (cells[:, 1], cells[:, 0]), 1)
    solid = cv2.morphologyEx((counts > 2).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    for contour in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        middle, size, yaw_deg = cv2.minAreaRect(contour)
        half = np.array(size) * _CELL_M / 2
        if _HALF_WIDTHS_M[0] < half.min() <= half.max() < _HALF_WIDTHS_M[1]:
            corners = (np.prod(size) - cv2.contourArea(cv2.convexHull(contour))) * _CELL_M**2
            radius = np.sqrt(max(corners, 0) / (4 - np.pi))
            radius = np.clip(radius, 2 * _LEAST_RADIUS_M, 0.9 * half.min())
            x, y = low + (np.array(middle) + 0.5) * _CELL_M
            yield np.array([x, y, np.radians(yaw_deg), *(half - radius), radius])


def _fitted(section: Array, walls: Surfaces) -> tuple[Array, Array]:
    """The section of the outer wall, and the points on that. The inner one faces the other way."""
    spots, least = _spots(walls.points), [-np.inf] * 3 + [0, 0, _LEAST_RADIUS_M]
    for reach in (4 * _ON_WALL_M, 2 * _ON_WALL_M, _ON_WALL_M):
        on = walls.facing(_outward(section, spots)) & (np.abs(_outside(section, spots)) < reach)
        if on.sum() < _MIN_POINTS:
            return section, np.empty((0, 3))
        section = least_squares(
            _outside, section, bounds=(least, np.inf), loss="cauchy", f_scale=0.001,
            x_scale=[1, 1, 20, 1, 1, 1], max_nfev=20, args=(spots[on],),
        ).x  # fmt: skip
    return section, walls.points[on]


def _tube(guess: Array, seen: Surfaces) -> Tube | None:
    seen = seen.take(_outside(guess, _spots(seen.points)) < _AROUND_M)
    beside = seen.points[_outside(guess, _spots(seen.points)) > _BLUR_M]
    if len(beside) < _MIN_POINTS:
        return None
    plate = robust_plane(beside[:, :2], beside[:, 2], 0.001)
    heights = seen.points[:, 2] - plate(seen.points[:, :2])
    height = float(np.percentile(heights, 98))
    section, wall = _fitted(guess, seen.take((heights > _BLUR_M) & (heights < height - _BLUR_M)))
    if min(section[3:5]) + section[5] < _LEAST_FITTED_M:  # it has shrunk onto a web
        return None
    outline = _outline(section)
    if np.mean(cKDTree(wall[:, :2]).query(outline)[0] < 2 * _ON_WALL_M) < _MIN_SHARE_WALLED:
        return None
    points, marked = np.column_stack([outline, plate(outline)]), seen.take(seen.probability > 0.5)
    apart, nearest = cKDTree(marked.points).query(points, distance_upper_bound=_BLUR_M)
    if (suspected := np.isfinite(apart)).mean() < _MIN_SHARE_SUSPECTED:
        return None
    outward = unit(np.cross(tangents(points), (0, 0, 1)))
    outward[[0, -1]] = unit(outward[0] + outward[-1])
    seam = Seam(points, unit(outward + (0, 0, 1)), "fillet")
    return Tube(seam, height, float(marked.probability[nearest[suspected]].mean()))


def find_tubes(seen: Surfaces) -> list[Tube]:
    """Round and rectangular tubes that stand upright, with a seam at their foot."""
    marked = seen.points[seen.probability > 0.5]
    if len(marked) < _MIN_POINTS:
        return []
    tall = seen.points[seen.points[:, 2] > np.percentile(marked[:, 2], 25) + _TALL_M]
    tall = tall[cKDTree(marked[:, :2]).query(tall[:, :2])[0] < 2 * _HALF_WIDTHS_M[1]]
    if len(tall) < _MIN_POINTS:
        return []
    return [tube for guess in _guesses(tall) if (tube := _tube(guess, seen))]
