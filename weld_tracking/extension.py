"""A measured seam, carried on along the camera's path to where the laser could not follow it."""

from dataclasses import replace

import numpy as np

from weld_core.curves import arclength, interpolate, stations, tangents
from weld_core.geometry import Array, unit
from weld_core.seam import Seam
from weld_tracking.correction import Correction
from weld_tracking.following import STEP, offsets_from

# How far the joint lies from the camera's path: a shift, a tilt, and blotches in the depth
_SHIFT, _TILT = 0.003, 0.004
_BLOTCH, _BLOTCH_LENGTH = 0.0002, 0.08
_LASER_NOISE = 0.00002
_THINNING = 4


def _covariance(a: Array, b: Array) -> Array:
    apart = np.sqrt(3) * np.abs(a[:, None] - b) / _BLOTCH_LENGTH
    return _SHIFT**2 + _TILT**2 * np.outer(a, b) + _BLOTCH**2 * (1 + apart) * np.exp(-apart)


def _forecast(along: Array, offsets: Array, at: Array) -> Array:
    """Offsets further on, by Gaussian process regression. They start from the last known one."""
    known, values = along[::-_THINNING] - along[-1], offsets[::-_THINNING]
    noisy = _covariance(known, known) + _LASER_NOISE**2 * np.eye(len(known))
    forecast = _covariance(at - along[-1], known) @ np.linalg.solve(noisy, values)
    return forecast - forecast[0] + offsets[-1]


def _carried_on(measured: Seam, guide: Seam, most: float) -> Seam:
    along, offsets, normals = offsets_from(guide, measured.points)
    if not STEP < guide.length - along[-1] <= most:
        return measured
    at, s = along[-1] + stations(guide.length - along[-1], STEP), arclength(guide.points)
    feet, ahead, up = (
        interpolate(at, s, each) for each in (guide.points, tangents(guide.points), guide.normals)
    )
    across, height = _forecast(along[along >= 0], offsets[along >= 0], at).T[..., None]
    points = feet + across * unit(np.cross(up, ahead)) + height * unit(up)
    turned = unit(up + measured.normals[-1] - normals[-1])
    return Seam.through([measured, Seam(points - points[0] + measured.points[-1], turned)])


def extended(measured: Seam, guide: Seam, most: tuple[float, float]) -> Seam:
    """A path that reaches the guide's start and its end, unless that takes more than ``most``.

    Args:
        measured: Where the laser saw the joint.
        guide: The camera's path, in the same direction.
        most: Metres that may be added before the start, and after the end.
    """
    longer = _carried_on(measured.reversed(), guide.reversed(), most[0]).reversed()
    return _carried_on(longer, guide, most[1])


def extended_correction(found: Correction, guide: Seam, most: tuple[float, float]) -> Correction:
    """A correction with its seam `extended`, and all that is added marked as not measured."""
    seam = extended(found.seam, guide, most)
    before = int(np.linalg.norm(seam.points - found.seam.points[0], axis=1).argmin())
    added = before, len(seam.points) - len(found.seam.points) - before
    return replace(
        found,
        seam=seam,
        measured=np.pad(found.measured, added),
        tacked=np.pad(found.tacked, added),
        offsets=np.pad(found.offsets, (added, (0, 0)), mode="edge"),
    )
