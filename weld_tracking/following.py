"""Follow one joint along a leg of a seam, among all that the laser saw there."""

from dataclasses import dataclass
from itertools import compress
from statistics import mode

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial import cKDTree

from weld_core.cell import LaserSettings
from weld_core.curves import arclength, interpolate, nearest, tangents
from weld_core.geometry import Array, dot, reject, unit
from weld_core.seam import Seam
from weld_tracking.measuring import Measurement, Sighting, measure_again

STEP = 0.0005
MIN_TRACK = 4
_PASS_DISAGREEMENT = 0.0015  # the arm's error differs this much between two turns of the tool
_LONGER_THAN_ANY_TACK = 0.02
_NEIGHBOURLY = 0.007  # one end of a turned line leaves the plates this long before its middle
_DRIFT = 0.06  # of the joint from the camera's path, for each unit along it
_RIM = np.array([0.0025, 0.0015])  # of the window, in x and z, where too little of a joint shows


@dataclass(frozen=True)
class Trail:
    """The measurements of one joint, in order along a leg.

    Attributes:
        measurements: Each is of the same kind, and continues its neighbours.
        along: How far along the leg each lies.
        centers: Their centres (n, 3), with all passes moved onto one.
        at_rim: Whether each lies at the rim of the window, where it only shows which way to look.
    """

    measurements: list[Measurement]
    along: Array
    centers: Array
    at_rim: Array


def offsets_from(leg: Seam, points: Array) -> tuple[Array, Array, Array]:
    """For points near a leg: distance along it, offsets (n, 2) across it, and its normals."""
    along, feet = nearest(leg.points, points, extend=not leg.closed)
    s = arclength(leg.points)
    normals = unit(interpolate(along, s, leg.normals))
    left = unit(np.cross(normals, interpolate(along, s, tangents(leg.points))))
    return along, np.column_stack([dot(points - feet, left), dot(points - feet, normals)]), normals


def points_along(leg: Seam, along: Array) -> Array:
    """Those at some distances from a leg's start. Past its ends it runs straight."""
    ends = unit(leg.points[[1, -1]] - leg.points[[0, -2]])
    beyond = np.column_stack([np.minimum(along, 0), np.maximum(along - leg.length, 0)])
    return interpolate(along, arclength(leg.points), leg.points) + beyond @ ends


def _stitched(leg: Seam, found: list[Measurement]) -> Array:
    """The centres, with passes for which the laser was turned round moved onto the others.

    The arm's error changes by up to a millimetre when the tool is turned round. Where such a
    pass overlaps its neighbours, that change is measured.
    """
    centers = np.array([each.center for each in found])
    along, _, normals = offsets_from(leg, centers)
    travel = interpolate(along, arclength(leg.points), tangents(leg.points))
    leading = dot(np.cross(normals, [each.base_from_laser[:3, 0] for each in found]), travel) > 0
    turned = leading != (leading.mean() >= 0.5)
    distance, twin = cKDTree(along[~turned, None]).query(along[turned, None])
    shifts = reject(centers[~turned][twin] - centers[turned], travel[turned])
    paired = (distance < STEP) & (np.linalg.norm(shifts, axis=1) < 2 * _PASS_DISAGREEMENT)
    if paired.sum() >= MIN_TRACK:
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
            close = along[index] - along[track[-1]] < 4 * STEP + 1e-4
            if close and np.abs(offsets[index] - offsets[track[-1]]).max() < 0.0003:
                track.append(index)
                tracks.sort(key=lambda t: along[t[-1]])
                break
        else:
            tracks.append([index])
    accepted: list[int] = []
    for track in sorted((t for t in tracks if len(t) >= MIN_TRACK), key=len, reverse=True):
        if accepted:
            apart, neighbour = cKDTree(along[accepted, None]).query(along[track, None])
            closest = apart.argmin()
            jump = np.linalg.norm(offsets[track[closest]] - offsets[accepted[neighbour[closest]]])
            whole_pass = len(track) * STEP > _LONGER_THAN_ANY_TACK
            if jump > (_PASS_DISAGREEMENT if whole_pass else 0.0004) + _DRIFT * apart[closest]:
                continue
        accepted += track
    return np.array(sorted(accepted, key=lambda index: along[index]), int)


def beyond_rim(places: Array, laser: LaserSettings) -> Array:
    """Which of some offsets (n, 2), across and up from the window's middle, are too far out."""
    return (np.abs(places) > np.array([laser.width_mm, laser.depth_mm]) / 2000 - _RIM).any(axis=1)


def family(measurement: Measurement) -> str:
    """Its kind. A lap whose top is out of the window looks like a fillet, and has its centre."""
    return "fillet" if measurement.joint.kind == "lap" else measurement.joint.kind


def _trail(leg: Seam, found: list[Measurement], laser: LaserSettings) -> Trail:
    centers = _stitched(leg, found)
    along, offsets, _ = offsets_from(leg, centers)
    kept = _one_joint(along, offsets)
    places = np.array([each.joint.center for each in found]).view(float).reshape(-1, 2)
    at_rim = beyond_rim(places, laser)
    return Trail([found[index] for index in kept], along[kept], centers[kept], at_rim[kept])


def _second_looks(leg: Seam, trail: Trail, others: list[Sighting]) -> list[Measurement]:
    """What the profiles near a trail show, once its nearest measurement says where to look."""
    along = offsets_from(leg, np.array([each.base_from_laser[:3, 3] for each in others]))[0]
    apart, neighbours = cKDTree(trail.along[:, None]).query(along[:, None])
    near = compress(zip(others, neighbours, strict=True), apart < _NEIGHBOURLY)
    seen = [measure_again(each, trail.measurements[neighbour]) for each, neighbour in near]
    return [each for each in seen if isinstance(each, Measurement)]


def follow(leg: Seam, sightings: list[Sighting], laser: LaserSettings) -> Trail:
    """The joint that most of a leg's profiles show."""
    found = [each for each in sightings if isinstance(each, Measurement)]
    if not found:
        return Trail([], np.empty(0), np.empty((0, 3)), np.empty(0, bool))
    usual = mode(map(family, found))
    trail = _trail(leg, [each for each in found if family(each) == usual], laser)
    used = set(map(id, trail.measurements))
    others = [each for each in sightings if id(each) not in used]
    if not (used and others):
        return trail
    return _trail(leg, trail.measurements + _second_looks(leg, trail, others), laser)
