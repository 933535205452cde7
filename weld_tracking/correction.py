"""Fuse the laser's measurements along a seam into the path that is welded."""

from dataclasses import dataclass, replace
from statistics import mode

import numpy as np
from scipy.ndimage import binary_dilation, median_filter
from scipy.spatial import cKDTree

from weld_core.cell import LaserSettings, Procedure
from weld_core.curves import (
    arclength,
    chain,
    interpolate,
    join_legs,
    resample,
    runs,
    smooth,
    smooth_robustly,
    stations,
    tangents,
    turn_angles,
)
from weld_core.errors import Refusal
from weld_core.geometry import Array, describe, dot, rotate, unit
from weld_core.mask import UNKNOWN
from weld_core.seam import Seam
from weld_tracking.bridges import MEASURED_WITHIN, check_bridges, find_tacks
from weld_tracking.following import (
    MIN_TRACK,
    STEP,
    Trail,
    family,
    follow,
    offsets_from,
    points_along,
)
from weld_tracking.measuring import Measurement, Sighting

_SMOOTHING = 0.003
_STRAY = 0.00015
_TIGHT_RADIUS = 0.03
_TIGHT_BEND = 0.003  # of joint that the spline would lose
_VEER = 0.025  # of a joint from its own course, for each unit along it
_NORMAL_SMOOTHING = 0.01
_NORMAL_STRAY = np.radians(1)
_CORNER_MARGIN = 0.002
_MIN_SHARE_MEASURED = 0.5
_ALIKE = ({"butt", "v_groove", "u_groove"}, {"fillet", "lap"}, {"corner"})


@dataclass(frozen=True)
class Correction:
    """A seam as the laser found it.

    Attributes:
        seam: The path to weld, with a point every half millimetre, and the joint's own normals.
        measured: For each point, whether a profile showed the joint there. The rest is bridged.
        tacked: For each point, whether a tack weld lies on the joint there.
        offsets: (n, 2) metres from the scanned path: to the left of travel, and toward the torch.
        measurements: Those that were used, in order along the seam.
    """

    seam: Seam
    measured: Array
    tacked: Array
    offsets: Array
    measurements: list[Measurement]

    @property
    def tacks(self) -> Array:
        """How far along the seam each tack weld starts and ends, (tacks, 2)."""
        return arclength(self.seam.points)[runs(self.tacked) - np.array([0, 1])]


def _usable(leg: Seam, trail: Trail) -> Array:
    """The indices of a trail's measurements that lie well within the window."""
    inside = np.flatnonzero(~trail.at_rim)
    share = len(np.unique(trail.along[inside] // MEASURED_WITHIN)) * MEASURED_WITHIN / leg.length
    if share < _MIN_SHARE_MEASURED or len(inside) < 4 * MIN_TRACK:
        raise Refusal(
            f"the laser found a joint along only {share:.0%} of the seam from "
            f"{describe(leg.points[0])}; it is no joint, or it lies outside the laser's window"
        )
    for end in (0, -1):
        if trail.at_rim[end] and not leg.closed:
            raise Refusal(f"the joint leaves the laser's window at {describe(trail.centers[end])}")
    return inside


def _from_end_to_end(samples: Array, path: Array, agrees: Array) -> tuple[Array, Array]:
    """An open path between its outermost samples, and which samples it runs through.

    Past a tack weld near an end, a few samples are all there is. The stiff spline only guesses at
    the joint there, so they may lie the further from it the further out they are.
    """
    index, (first, last) = np.arange(len(path)), np.flatnonzero(agrees)[[0, -1]]
    miss = np.linalg.norm(samples - path, axis=1)
    for beyond in (first - index, index - last):
        regained = (beyond > 0) & (miss < _STRAY + _VEER * STEP * beyond)
        agrees = agrees | (regained & (regained.sum() >= MIN_TRACK - 1))
    first, last = np.flatnonzero(agrees)[[0, -1]]
    return smooth(samples, _SMOOTHING / STEP, weights=1.0 * agrees)[first : last + 1], agrees


def _shape(leg: Seam, grid: Array, samples: Array) -> Array:
    """The leg at some distances. A fillet's tight bends are moved onto the samples there."""
    before, shape, after = (points_along(leg, grid + k * _SMOOTHING) for k in (-1, 0, 1))
    tight = turn_angles(shape - before, after - shape) > _SMOOTHING / _TIGHT_RADIUS
    if leg.kind != "fillet" or not tight.any():
        return shape
    near = binary_dilation(tight, iterations=round(3 * _SMOOTHING / STEP))
    scale = _SMOOTHING / STEP / 2.5
    shifts = smooth_robustly(samples - shape, scale, tolerance=_STRAY, closed=leg.closed)[0]
    return shape + smooth(shifts, 1, weights=1.0 * near, closed=leg.closed)


def _fuse_leg(
    leg: Seam, trail: Trail, margins: tuple[float, float]
) -> tuple[Array, list[Measurement], bool]:
    """A smooth path through a trail, stopping ``margins`` short of its ends.

    The spline is too stiff for a tube's corner. Where the leg's own shape explains more of the
    samples, only their offsets from it are smoothed, and the last result is true.
    """
    kept, along = _usable(leg, trail), trail.along
    first, last = along[kept[0]] + margins[0], along[kept[-1]] - margins[1]
    grid = stations(leg.length, STEP) if leg.closed else first + stations(last - first, STEP)
    cell = np.round((along[kept] - grid[0]) / (grid[1] - grid[0])).astype(int)
    inside = (cell >= 0) & (cell < len(grid))
    kept, cell = kept[inside], cell[inside]
    samples = np.full((len(grid), 3), np.nan)
    samples[cell] = interpolate(grid[cell], along[kept], trail.centers[kept])
    shape = _shape(leg, grid, samples)
    plain, shaped = (
        smooth_robustly(each, _SMOOTHING / STEP, tolerance=_STRAY, closed=leg.closed)
        for each in (samples, samples - shape)
    )
    curved = bool(shaped[1].sum() - plain[1].sum() > _TIGHT_BEND / STEP)
    (path, agrees), shape = (shaped, shape) if curved else (plain, 0 * shape)
    if leg.closed:
        path = path + shape
    else:
        path, agrees = _from_end_to_end(samples - shape, path, agrees)
        path = path + shape[agrees.argmax() :][: len(path)]
    agreed = kept[agrees[cell]]
    return path, [replace(trail.measurements[k], center=trail.centers[k]) for k in agreed], curved


def _normals(path: Array, used: list[Measurement], leg: Seam, *, curved: bool) -> Array:
    """What halves the angle between the joint's faces, at each point of a leg.

    The laser cuts the joint aslant, so each face is spanned by its line and by the seam.
    """
    _, points = cKDTree(path).query([each.center for each in used])
    poses = np.array([each.base_from_laser for each in used])
    faces = np.array([each.joint.faces for each in used], complex)
    lines = rotate(poses[:, None], np.stack([faces.real, 0 * faces.real, faces.imag], axis=-1))
    travel = tangents(path)[points]
    travel *= np.sign(np.sum(travel * poses[:, :3, 1], axis=1, keepdims=True))
    samples = np.full(path.shape, np.nan)
    samples[points] = unit(unit(np.cross(lines, travel[:, None])).sum(axis=1))
    scale, shape = _NORMAL_SMOOTHING / STEP, curved * offsets_from(leg, path)[2]
    turns = smooth_robustly(samples - shape, scale, tolerance=_NORMAL_STRAY, closed=leg.closed)[0]
    return unit(shape + turns)


def held_alike(kind: str, other: str) -> bool:
    """Whether the torch meets two kinds of joint the same way. The camera may confuse those."""
    return any({kind, other} <= alike for alike in _ALIKE)


def _kind(used: list[Measurement], expected: str) -> str:
    if len(set(map(family, used))) > 1:
        kinds = sorted({each.joint.kind for each in used})
        raise Refusal(f"the joint changes along the seam: {' and '.join(kinds)}")
    seen = mode(each.joint.kind for each in used)
    if expected != UNKNOWN and not held_alike(seen, expected):
        raise Refusal(f"the camera saw a {expected} and the laser a {seen}; one of them is wrong")
    return seen


def _check_gaps(seam: Seam, used: list[Measurement], procedure: Procedure) -> None:
    """A line that crosses the joint aslant sees its gap wider than it is."""
    travel = tangents(seam.points)[cKDTree(seam.points).query([each.center for each in used])[1]]
    squareness = np.abs(dot(travel, np.array([each.base_from_laser[:3, 1] for each in used])))
    gaps_mm = 1000 * median_filter(squareness * [each.joint.gap for each in used], 15)
    if gaps_mm.max() > procedure.max_gap_mm:
        raise Refusal(
            f"the gap is {gaps_mm.max():.1f} mm at {describe(used[gaps_mm.argmax()].center)}, "
            f"and max_gap_mm is {procedure.max_gap_mm:g}"
        )


def correct(
    legs: list[Seam], sightings: list[list[Sighting]], procedure: Procedure, laser: LaserSettings
) -> Correction:
    """Correct a seam that was scanned leg by leg. It ends where the laser saw the joint end.

    Args:
        legs: The path that was scanned, cut at its corners, with evenly spaced points.
        sightings: From each leg's passes.
        procedure: The limits on gaps and on tack welds.
        laser: The size of its window.

    Raises:
        Refusal: The joint was not measured well enough, or its gap is too wide.
    """
    cornered_loop = Seam.through(legs).closed and len(legs) > 1
    paths, agreed, curves = [], [], []
    for number, (leg, seen) in enumerate(zip(legs, sightings, strict=True)):
        # In a corner the line runs along the other leg, so the corner is where the legs meet.
        before, after = (cornered_loop or more for more in (number > 0, number < len(legs) - 1))
        margins = before * _CORNER_MARGIN, after * _CORNER_MARGIN
        path, measurements, curved = _fuse_leg(leg, follow(leg, seen, laser), margins)
        paths.append(path)
        agreed.append(measurements)
        curves.append(curved)
    used = [each for measurements in agreed for each in measurements]
    kind = _kind(used, legs[0].kind)
    paths = [resample(path, STEP) for path in join_legs(paths, closed=cornered_loop)]
    normals = [
        _normals(path, own, leg, curved=curved)
        for path, own, leg, curved in zip(paths, agreed, legs, curves, strict=True)
    ]
    seam = Seam(chain(paths), chain(normals), kind)
    _check_gaps(seam, used, procedure)
    measured = cKDTree([each.center for each in used]).query(seam.points)[0] < MEASURED_WITHIN
    tacked = find_tacks(seam, [each for seen in sightings for each in seen], used)
    check_bridges(seam, measured, tacked, procedure)
    offsets = chain([offsets_from(leg, path)[1] for leg, path in zip(legs, paths, strict=True)])
    return Correction(seam, measured, tacked, offsets, used)
