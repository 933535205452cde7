"""Fuse the laser's measurements along a seam into the path that is welded."""

from dataclasses import dataclass, replace
from statistics import mode

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial import cKDTree

from weld_core.cell import Procedure
from weld_core.curves import (
    arclength,
    chain,
    interpolate,
    join_legs,
    nearest,
    resample,
    runs,
    smooth_robustly,
    stations,
    tangents,
)
from weld_core.errors import Refusal
from weld_core.geometry import Array, describe, dot, reject, unit
from weld_core.mask import UNKNOWN
from weld_core.seam import Seam
from weld_tracking.measuring import Measurement

_STEP = 0.0005
_SMOOTHING = 0.003
_STRAY = 0.00015
_MEASURED_WITHIN = 0.001
_CORNER_MARGIN = 0.002
_PASS_DISAGREEMENT = 0.0015  # the arm's error differs this much between two turns of the tool
_LONGER_THAN_ANY_TACK = 0.02
_DRIFT = 0.06  # of the joint from the camera's path, for each unit along it
_MIN_TRACK = 4
_MIN_SHARE_MEASURED = 0.5
_ALIKE = ({"butt", "v_groove", "u_groove"}, {"fillet", "lap"}, {"corner"})  # held the same way


@dataclass(frozen=True)
class Correction:
    """A seam as the laser found it.

    Attributes:
        seam: The path to weld, with a point every half millimetre.
        measured: For each point, whether a profile showed the joint there. The rest is bridged.
        offsets: (n, 2) metres from the camera's path: to the left of travel, and toward the torch.
        measurements: Those that were used, in order along the seam.
    """

    seam: Seam
    measured: Array
    offsets: Array
    measurements: list[Measurement]


def _offsets(leg: Seam, points: Array) -> tuple[Array, Array, Array]:
    """For points near a leg: distance along it, offsets (n, 2) across it, and its normals."""
    along, feet = nearest(leg.points, points, extend=not leg.closed)
    s = arclength(leg.points)
    normals = unit(interpolate(along, s, leg.normals))
    left = unit(np.cross(normals, interpolate(along, s, tangents(leg.points))))
    return along, np.column_stack([dot(points - feet, left), dot(points - feet, normals)]), normals


def _stitched(leg: Seam, found: list[Measurement]) -> Array:
    """The centres, with passes for which the laser was turned round moved onto the others.

    The arm's error changes by up to a millimetre when the tool is turned round. Where such a
    pass overlaps its neighbours, that change is measured.
    """
    centers = np.array([each.center for each in found])
    along, _, normals = _offsets(leg, centers)
    travel = interpolate(along, arclength(leg.points), tangents(leg.points))
    leading = dot(np.cross(normals, [each.line for each in found]), travel) > 0
    turned = leading != (leading.mean() >= 0.5)
    distance, twin = cKDTree(along[~turned, None]).query(along[turned, None])
    shifts = reject(centers[~turned][twin] - centers[turned], travel[turned])
    paired = (distance < _STEP) & (np.linalg.norm(shifts, axis=1) < 2 * _PASS_DISAGREEMENT)
    if paired.sum() >= _MIN_TRACK:
        shifts = median_filter(shifts[paired], (7, 1), mode="mirror")
        period = leg.length if leg.closed else None
        centers[turned] += interpolate(along[turned], along[turned][paired], shifts, period)
    return centers


def _one_joint(along: Array, offsets: Array) -> Array:
    """Indices, in order, of the measurements that continue each other.

    They are grouped into unbroken tracks. Starting from the longest, a track is accepted if the
    joint could have drifted that far since the last one. That drops the flanks of tack welds,
    and a table slot past the end.
    """
    tracks: list[list[int]] = []
    for index in np.argsort(along).tolist():
        for track in tracks[:-6:-1]:
            close = along[index] - along[track[-1]] < 4 * _STEP + 1e-4
            if close and np.abs(offsets[index] - offsets[track[-1]]).max() < 0.0003:
                track.append(index)
                tracks.sort(key=lambda t: along[t[-1]])
                break
        else:
            tracks.append([index])
    accepted: list[int] = []
    for track in sorted((t for t in tracks if len(t) >= _MIN_TRACK), key=len, reverse=True):
        if accepted:
            apart, neighbour = cKDTree(along[accepted, None]).query(along[track, None])
            closest = apart.argmin()
            jump = np.linalg.norm(offsets[track[closest]] - offsets[accepted[neighbour[closest]]])
            whole_pass = len(track) * _STEP > _LONGER_THAN_ANY_TACK
            if jump > (_PASS_DISAGREEMENT if whole_pass else 0.0004) + _DRIFT * apart[closest]:
                continue
        accepted += track
    return np.array(sorted(accepted, key=lambda index: along[index]), int)


def _fuse_leg(
    leg: Seam, found: list[Measurement], margins: tuple[float, float]
) -> tuple[Array, list[Measurement]]:
    """A smooth path through the joint's measurements, stopping ``margins`` short of their ends."""
    kind = mode([each.joint.kind for each in found] or [None])
    found = [each for each in found if each.joint.kind == kind]
    centers = _stitched(leg, found) if found else np.empty((0, 3))
    along, offsets, _ = _offsets(leg, centers)
    kept = _one_joint(along, offsets)
    share = len(np.unique(along[kept] // _MEASURED_WITHIN)) * _MEASURED_WITHIN / leg.length
    if share < _MIN_SHARE_MEASURED or len(kept) < 4 * _MIN_TRACK:
        raise Refusal(
            f"the laser found a joint along only {share:.0%} of the seam from "
            f"{describe(leg.points[0])}; it is no joint, or it lies outside the laser's window"
        )
    first, last = along[kept[0]] + margins[0], along[kept[-1]] - margins[1]
    grid = stations(leg.length, _STEP) if leg.closed else first + stations(last - first, _STEP)
    cell = np.round((along[kept] - grid[0]) / (grid[1] - grid[0])).astype(int)
    inside = (cell >= 0) & (cell < len(grid))
    kept, cell = kept[inside], cell[inside]
    samples = np.full((len(grid), 3), np.nan)
    samples[cell] = interpolate(grid[cell], along[kept], centers[kept])
    path, agrees = smooth_robustly(samples, _SMOOTHING / _STEP, tolerance=_STRAY, closed=leg.closed)
    if not leg.closed:
        path = path[np.flatnonzero(agrees)[0] : np.flatnonzero(agrees)[-1] + 1]
    return path, [replace(found[i], center=centers[i]) for i in kept[agrees[cell]]]


def _check(correction: Correction, procedure: Procedure) -> None:
    seam, s = correction.seam, arclength(correction.seam.points)
    bridges = [(s[stop - 1] - s[start], start) for start, stop in runs(~correction.measured)]
    if seam.closed and len(bridges) > 1 and not correction.measured[0]:
        bridges.append((bridges[0][0] + bridges[-1][0], bridges[-1][1]))
    length, start = max(bridges, default=(0, 0))
    if (length_mm := 1000 * (length + 2 * _MEASURED_WITHIN)) > procedure.max_bridge_mm:
        raise Refusal(
            f"the laser lost the joint for {length_mm:.0f} mm from {describe(seam.points[start])}, "
            f"and max_bridge_mm is {procedure.max_bridge_mm:g}"
        )
    gaps_mm = 1000 * median_filter([each.joint.gap for each in correction.measurements], 15)
    if gaps_mm.max() > procedure.max_gap_mm:
        where = describe(correction.measurements[gaps_mm.argmax()].center)
        raise Refusal(
            f"the gap is {gaps_mm.max():.1f} mm at {where}, "
            f"and max_gap_mm is {procedure.max_gap_mm:g}"
        )


def correct(legs: list[Seam], found: list[list[Measurement]], procedure: Procedure) -> Correction:
    """Correct a seam that was scanned leg by leg. It ends where the laser saw the joint end.

    Args:
        legs: The camera's seam, cut at its corners, with evenly spaced points.
        found: The measurements from each leg's passes.
        procedure: The limits on gaps and on unmeasured stretches.

    Raises:
        Refusal: The joint was not measured well enough, or its gap is too wide.
    """
    cornered_loop = Seam.through(legs).closed and len(legs) > 1
    paths, used = [], []
    for number, (leg, measurements) in enumerate(zip(legs, found, strict=True)):
        # In a corner the line runs along the other leg, so the corner is where the legs meet.
        before, after = (cornered_loop or more for more in (number > 0, number < len(legs) - 1))
        path, agreed = _fuse_leg(
            leg, measurements, (before * _CORNER_MARGIN, after * _CORNER_MARGIN)
        )
        paths.append(path)
        used += agreed
    if len(kinds := {each.joint.kind for each in used}) > 1:
        raise Refusal(f"the joint changes along the seam: {' and '.join(sorted(kinds))}")
    seen, expected = kinds.pop(), legs[0].kind
    if expected != UNKNOWN and not any({seen, expected} <= family for family in _ALIKE):
        raise Refusal(f"the camera saw a {expected} and the laser a {seen}; one of them is wrong")
    paths = [resample(path, _STEP) for path in join_legs(paths, closed=cornered_loop)]
    _, offsets, normals = zip(*map(_offsets, legs, paths), strict=True)
    seam = Seam(chain(paths), chain(list(normals)), seen)
    distance, _ = cKDTree([each.center for each in used]).query(seam.points)
    correction = Correction(seam, distance < _MEASURED_WITHIN, chain(list(offsets)), used)
    _check(correction, procedure)
    return correction
