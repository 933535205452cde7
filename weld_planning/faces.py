"""What the depth of a fillet's faces tells: a wall at its end, its bow, and a bead in its root.

The laser cannot reach the stretch before a wall, so there the weld follows the shape found here.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial import cKDTree

from weld_core.curves import arclength, find_corners, interpolate, nearest, stations, tangents
from weld_core.geometry import Array, dot, reject, robust_plane, unit
from weld_core.seam import Seam
from weld_planning.surfaces import Surfaces

_FACE_M = (0.007, 0.04)  # from the root: clear of the stereo blur, and within a low web
_ON_FACE_M = 0.004
_WEB_M = 0.025
_END_M = 0.01
_WALL_SEARCH_M = 0.02
_WALL_PATCH_M = (0.012, 0.04)  # from both faces: clear of any weld at the wall's foot
_MIN_POINTS = 40
_KNOT_M = 0.01
_STIFFNESS = 20.0
_BLUR_PX = 2.0  # stereo matching fills an open root by 1.1 to 1.8 of them
_MAX_WANDER_M = 0.003
_NOISE_M = 0.0005
_ROOT_M = 0.0015
_MIN_SHARE_SEEN = 0.9


@dataclass(frozen=True)
class _Around:
    """The points near a fillet: how far along it each is, and how far (n, 2) from each face."""

    seen: Surfaces
    along: Array
    heights: Array
    normals: Array

    @classmethod
    def of(cls, seam: Seam, seen: Surfaces) -> "_Around":
        reach = 2 * _FACE_M[1]
        apart = cKDTree(seam.points[::4]).query(seen.points, distance_upper_bound=reach)[0]
        seen = seen.take(np.isfinite(apart))
        along, feet = nearest(seam.points, seen.points, extend=True)
        normals = np.stack(
            [interpolate(along, arclength(seam.points), each) for each in _face_normals(seam)], 1
        )
        return cls(seen, along, dot((seen.points - feet)[:, None], normals), normals)

    def on_face(self, face: int, length: float) -> Array:
        out = self.heights[:, 1 - face]
        on = (np.abs(self.heights[:, face]) < _ON_FACE_M) & (out > _FACE_M[0]) & (out < _FACE_M[1])
        on &= (self.along > _END_M) & (self.along < length - _END_M)
        return on & self.seen.facing(self.normals[:, face])


def _face_normals(seam: Seam) -> Array:
    """(2, n, 3), for faces that are about square to each other."""
    ahead = tangents(seam.points)
    up = unit(reject(seam.normals, ahead))
    return unit(up + np.multiply.outer([1, -1], np.cross(up, ahead)))


def _wall_ahead(seam: Seam, seen: Surfaces) -> float | None:
    """How far past a fillet's last point its faces meet a wall, if they do near there."""
    last = seam.between(max(seam.length - 4 * _WALL_SEARCH_M, 0), seam.length)
    around = _Around.of(last.take(np.array([0, -1])).resampled(0.001), seen)
    ahead, past = unit(last.points[-1] - last.points[0]), around.along - last.length
    on = ((around.heights > _WALL_PATCH_M[0]) & (around.heights < _WALL_PATCH_M[1])).all(axis=1)
    on &= (np.abs(past) < 1.5 * _WALL_SEARCH_M) & around.seen.facing(-ahead)
    if on.sum() < _MIN_POINTS:
        return None
    wall = robust_plane(around.heights[on], past[on], _NOISE_M)
    flat = np.abs(wall(around.heights[on]) - past[on]) < _ON_FACE_M / 2
    spread = np.ptp(around.heights[on][flat], axis=0) if flat.sum() >= _MIN_POINTS else 0
    distance = float(np.median(past[on][flat])) if flat.any() else np.inf
    wide = np.min(spread) > np.ptp(_WALL_PATCH_M) / 2
    return distance if wide and flat.mean() > 0.6 and abs(distance) < _WALL_SEARCH_M else None


def _bow(around: _Around, face: int, knots: Array) -> Array | None:
    """A face's height at each knot, as a stiff curve. Each view may be off by a plane."""
    on = around.on_face(face, knots[-1])
    along, out, heights = around.along[on], around.heights[on, 1 - face], around.heights[on, face]
    hats = np.clip(1 - np.abs(along[:, None] - knots) / knots[1], 0, 1)
    if np.mean(hats.sum(axis=0)[1:-1] > 2) < _MIN_SHARE_SEEN:
        return None
    views = around.seen.view[on, None] == np.unique(around.seen.view[on])
    tilts = (along[:, None] / knots[-1] - 0.5) * views
    basis = np.hstack([hats, views, tilts, out[:, None] / _FACE_M[1] * views])
    bends = _STIFFNESS * np.diff(np.eye(len(knots), basis.shape[1]), 2, axis=0)
    prior = bends.T @ bends + np.diag(np.arange(basis.shape[1]) >= len(knots))
    weights = np.ones(len(basis))
    for _ in range(5):
        weighted = basis.T * weights
        fit = np.linalg.solve(weighted @ basis + prior, weighted @ heights)
        weights = 1 / (1 + ((heights - basis @ fit) / _NOISE_M) ** 2)
    return fit[: len(knots)]


def _along_faces(seam: Seam, seen: Surfaces) -> Seam | None:
    """A fillet, bowed as its faces are; None if too little of them was seen.

    It stays where it is on the whole, so that it shares the error of the obstacles around it.
    """
    around, knots = _Around.of(seam, seen), stations(seam.length, _KNOT_M)
    points, s = seam.points, arclength(seam.points)
    for face, normals in enumerate(_face_normals(seam)):
        if (bow := _bow(around, face, knots)) is None:
            return None
        points = points + CubicSpline(knots, bow - bow.mean())(s)[:, None] * normals
    return replace(seam, points=points)


def to_walls(seam: Seam, seen: Surfaces) -> tuple[Seam, list[list[float]]]:
    """A nearly straight fillet that runs up to any wall near an end, and those ends' points."""
    past = _wall_ahead(seam.reversed(), seen), _wall_ahead(seam, seen)
    if not (
        ends := [end for end, distance in zip((0, -1), past, strict=True) if distance is not None]
    ):
        return seam, []
    s, powers = arclength(seam.points), np.arange(3)
    curve = np.linalg.lstsq(s[:, None] ** powers, seam.points, rcond=None)[0]
    if np.linalg.norm(s[:, None] ** powers @ curve - seam.points, axis=1).mean() > _MAX_WANDER_M:
        return seam, []
    first, last = -(past[0] or 0), seam.length + (past[1] or 0)
    points = (first + stations(last - first, 0.001))[:, None] ** powers @ curve
    normals = unit(reject(np.median(seam.normals, axis=0), tangents(points)))
    if (bowed := _along_faces(Seam(points, normals, seam.kind), seen)) is None:
        return seam, []
    return bowed, bowed.points[ends].tolist()


def at_inside_corners(seam: Seam) -> list[Seam]:
    """An open fillet's legs between the corners at which it turns toward the torch."""
    if seam.closed:
        return [seam]
    even, reach = seam.resampled(0.001), round(_WALL_SEARCH_M / 0.001)
    points, normals = even.points, even.normals
    cuts = [
        index
        for index in find_corners(points, reach)
        if (points[index + reach] - points[index]) @ normals[index - reach] > _WALL_SEARCH_M / 3
    ]
    spans = pairwise([0, *cuts, len(points) - 1])
    return [even.take(slice(start, stop + 1)) for start, stop in spans] if cuts else [seam]


def under_a_web(seam: Seam, seen: Surfaces) -> bool:
    """Whether something tall stands along a seam. From above, the plate beside that looks flush."""
    tall = seen.points[seen.points[:, 2] > seam.points[:, 2].max() + _WEB_M]
    apart = cKDTree(tall[:, :2]).query(seam.points[:, :2], k=[3], distance_upper_bound=_ON_FACE_M)
    return bool(np.isfinite(apart[0]).mean() > 0.5)


def has_bead(seam: Seam, seen: Surfaces) -> bool:
    """Whether each view that shows a fillet's root shows it filled."""
    around, fills = _Around.of(seam, seen), []
    for view in np.unique(around.seen.view):
        own, heights = around.seen.view == view, around.heights.copy()
        faces = [own & around.on_face(face, seam.length) for face in (0, 1)]
        if min(on.sum() for on in faces) < _MIN_POINTS:
            continue
        for face, on in enumerate(faces):
            spots = np.column_stack([around.along, around.heights[:, 1 - face]])
            heights[:, face] -= robust_plane(spots[on], around.heights[on, face], _NOISE_M)(spots)
        root = own & (np.ptp(heights, axis=1) < _ROOT_M) & (np.abs(heights[:, 0]) < _FACE_M[0])
        root &= (around.along > 0) & (around.along < seam.length)
        if root.sum() >= _MIN_POINTS / 4:
            fills.append(np.sqrt(2) * np.median(heights[root] / around.seen.pixel[root, None]))
    return bool(min(fills, default=0) > _BLUR_PX)
