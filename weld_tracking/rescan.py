"""A better path to scan, where the joint left the laser's window or ran on past the scan's end."""

import numpy as np
from scipy.spatial.transform import Rotation

from weld_core.cell import LaserSettings
from weld_core.curves import (
    chain,
    interpolate,
    join_legs,
    resample,
    smooth,
    stations,
    turn_angles,
)
from weld_core.geometry import Array, unit
from weld_core.seam import Seam
from weld_tracking.following import MIN_TRACK, Trail, beyond_rim, follow, offsets_from, points_along
from weld_tracking.measuring import Sighting

MAX_RESCANS = 4
_STEP = 0.001
_SMOOTHING = 2  # steps
_AT_THE_END = 0.002
_CHORD = 12  # steps
_FURTHER = 3  # chords
_MAX_OPENING = 0.06


def _shifted(leg: Seam, trail: Trail) -> Array:
    """A leg, moved onto the joint. Past where that left the window, it keeps its last shift."""
    along = trail.along
    first = min(along[0], 0) if trail.at_rim[0] else along[0]
    last = max(along[-1], leg.length) if trail.at_rim[-1] else along[-1]
    grid = stations(leg.length, _STEP) if leg.closed else first + stations(last - first, _STEP)

    period = leg.length if leg.closed else None
    shifts = trail.centers - points_along(leg, along)
    path = points_along(leg, grid) + interpolate(grid, along, shifts, period)
    # Between measurements it may be the leg that strays, so there the joint's own curve counts.
    known = np.abs(grid[:, None] - along).min(axis=1) < _STEP
    known |= ((grid < along[0]) | (grid > along[-1])) & (not leg.closed)
    return smooth(path, _SMOOTHING, weights=1.0 * known, closed=leg.closed)


def _run_on(path: Array) -> Array:
    """A path, made longer at its end along the arc that it is on."""
    span = min(_CHORD, (len(path) - 1) // 2)
    before, last = np.diff(path[-1 - 2 * span :: span], axis=0)
    turn = np.cross(unit(before), unit(last)) / span
    count = np.arange(_FURTHER * _CHORD)[:, None] + (span + 1) / 2
    steps = Rotation.from_rotvec(count * turn).apply(last / span)
    return np.vstack([path, path[-1] + np.cumsum(steps, axis=0)])


def _closed(path: Array) -> Array | None:
    """A loop, if a path's two ends run toward each other."""
    path = path[3:-3]  # they may overlap a little
    opening, headings = path[0] - path[-1], path[[1, -1]] - path[[0, -2]]
    if np.linalg.norm(opening) > _MAX_OPENING or turn_angles(headings, opening).max() > np.pi / 4:
        return None
    loop = np.vstack([path, np.full((round(np.linalg.norm(opening) / _STEP), 3), np.nan)])
    return smooth(loop, _SMOOTHING, weights=1.0 * np.isfinite(loop[:, 0]), closed=True)


def better_path(
    legs: list[Seam],
    sightings: list[list[Sighting]],
    laser: LaserSettings,
    trimmed: tuple[bool, bool] = (False, False),
) -> Seam | None:
    """Where to scan again, or None if that would show no more than these scans did.

    Args:
        legs: The path that was scanned.
        sightings: From each leg's passes.
        laser: The size of its window.
        trimmed: For the start and the end, whether the weld is to stop there in any case.
    """
    trails = [follow(leg, seen, laser) for leg, seen in zip(legs, sightings, strict=True)]
    if min(len(trail.along) for trail in trails) < 4 * MIN_TRACK:
        return None
    closed, runs_on = Seam.through(legs).closed, []
    for end, way in ((0, -1), (-1, 1)):
        places = np.array([each.base_from_laser[:3, 3] for each in sightings[end]])
        unscanned = (way * offsets_from(legs[end], places)[0]).max() - way * trails[end].along[end]
        runs_on.append(not (closed or trimmed[end]) and unscanned < _AT_THE_END)
    strayed = any(
        trail.at_rim[[0, -1]].any() or trail.at_rim.sum() >= MIN_TRACK for trail in trails
    )
    paths = [*map(_shifted, legs, trails)]
    for leg, path in zip(legs, paths, strict=True):
        strayed |= bool(beyond_rim(offsets_from(leg, path)[1], laser).any())
    if not (strayed or any(runs_on)):
        return None

    if (
        len(legs) == 1
        and any(runs_on)
        and not any(trimmed)
        and (loop := _closed(paths[0])) is not None
    ):
        paths = [loop]
    else:
        if runs_on[0]:
            paths[0] = _run_on(paths[0][::-1])[::-1]
        if runs_on[1]:
            paths[-1] = _run_on(paths[-1])
    if len(legs) > 1:  # short of each corner, so that the legs meet in it
        inner = [
            slice(3 * (closed or k > 0), -3 if closed or k < len(legs) - 1 else None)
            for k in range(len(legs))
        ]
        paths = join_legs(
            [path[part] for path, part in zip(paths, inner, strict=True)], closed=closed
        )
    paths = [resample(path, _STEP) for path in paths]
    normals = [offsets_from(leg, path)[2] for leg, path in zip(legs, paths, strict=True)]
    return Seam(chain(paths), chain(normals), legs[0].kind)
