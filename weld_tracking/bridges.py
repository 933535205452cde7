"""Tack welds, and which stretches of a seam may be welded though no profile showed the joint."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial import cKDTree

from weld_core.cell import Procedure
from weld_core.curves import runs, turn_angles
from weld_core.errors import Refusal
from weld_core.geometry import Array, apply, describe, rotate
from weld_core.seam import Seam
from weld_tracking.measuring import Measurement, Sighting

MAX_BLIND_MM = 8
"""The longest stretch, but for a corner, that is bridged where the laser saw no tack weld."""

MEASURED_WITHIN = 0.001
"""A point counts as measured if a measurement is this near."""

_RAISED = 0.0003
_ASTRIDE = 0.00015
_IN_THE_PLANE = 0.0005
_IN_THE_WINDOW = 0.012
_CORNER = np.radians(20)


def _heights(
    seam: Seam, sightings: list[Sighting], used: list[Measurement]
) -> Iterator[tuple[int, float]]:
    """For each profile that crosses a seam: the point, and how high the surface lies above it."""
    stamps = np.array([each.profile.stamp for each in used])
    for sighting in sightings:
        # Its pass may have been moved onto the others, as the nearest measurement in it shows.
        twin = used[np.abs(stamps - sighting.profile.stamp).argmin()]
        in_laser = np.array([twin.joint.center.real, 0, twin.joint.center.imag])
        shift = twin.center - apply(twin.base_from_laser, in_laser)
        laser_from_base = np.linalg.inv(sighting.base_from_laser)
        points = apply(laser_from_base, seam.points - shift)
        apart = np.where(np.abs(points).max(axis=1) < _IN_THE_WINDOW, np.abs(points[:, 1]), np.inf)
        if apart[index := int(apart.argmin())] < _IN_THE_PLANE:
            (x, _, z), (across, _, up) = points[index], rotate(laser_from_base, seam.normals[index])
            local = (sighting.profile.x - x + 1j * (sighting.profile.z - z)) / complex(across, up)
            heights = local.real[np.abs(local.imag) < _ASTRIDE]
            yield index, float(np.median(heights)) if len(heights) > 3 else -np.inf


def find_tacks(seam: Seam, sightings: list[Sighting], used: list[Measurement]) -> Array:
    """For each point of a seam, whether metal lies on the joint there."""
    highest = np.full(len(seam.points), np.nan)
    for index, height in _heights(seam, sightings, used):
        highest[index] = np.fmax(highest[index], height)
    seen = np.flatnonzero(~np.isnan(highest))
    if not len(seen):
        return np.zeros(len(highest), bool)
    apart, nearest = cKDTree(seen[:, None]).query(np.arange(len(highest))[:, None])
    return median_filter((highest[seen[nearest]] > _RAISED) & (apart <= 2), 7)


def _stretches(seam: Seam, measured: Array) -> list[Array]:
    """The indices of each unmeasured stretch. On a loop, one may run through the start."""
    found = [np.arange(*run) for run in runs(~measured)]
    if seam.closed and len(found) > 1 and not measured[0]:
        found = [np.concatenate([found[-1][:-1], found[0]]), *found[1:-1]]
    return found


def check_bridges(seam: Seam, measured: Array, tacked: Array, procedure: Procedure) -> None:
    """Refuse a seam with an unmeasured stretch that is too long to be bridged."""
    for indices in _stretches(seam, measured):
        stretch = seam.take(indices)
        chords = np.diff(stretch.points, axis=0)
        cornered = (turn_angles(chords[:-1], chords[1:]) > _CORNER).any()
        length_mm = 1000 * (stretch.length + 2 * MEASURED_WITHIN)
        if length_mm > procedure.max_bridge_mm:
            why = f"max_bridge_mm is {procedure.max_bridge_mm:g}"
        elif length_mm * (1 - tacked[indices].mean()) > MAX_BLIND_MM and not cornered:
            why = "no tack weld explains that"
        else:
            continue
        where = describe(stretch.points[0])
        raise Refusal(f"the laser lost the joint for {length_mm:.0f} mm from {where}, and {why}")
