"""Seams as RViz draws them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from weld_core import messages
from weld_core.curves import arclength, interpolate, stations, tangents
from weld_core.geometry import Array, pose, pose_from_axes
from weld_core.markers import DELETE_ALL, Shape, marker
from weld_core.seam import Seam

_ORANGE, _GREEN, _RED, _WHITE = (1, 0.45, 0.05), (0.2, 0.8, 0.3), (0.9, 0.15, 0.15), (1, 1, 1)
_YELLOW = (1, 0.9, 0.1)
_WAYPOINT_STEP = 0.02
LINE_LIFT = 0.003  # out of the metal
_TEXT_HEIGHT = 0.018


@dataclass(frozen=True)
class Caveat:
    """A stretch of seam that is to be left or, if ``welded``, welded with no measurement."""

    seam: Seam
    text: str
    welded: bool


def _at(point: Array) -> Any:
    return messages.poses(pose(point)[None])[0]


def _label(name: str, number: int, point: Array, text: str) -> Any:
    size = (_TEXT_HEIGHT / 3, 0, _TEXT_HEIGHT)  # x is the width of a space
    return marker(name, number, Shape.TEXT, size, _WHITE, pose=_at(point), text=text)


def _seam_markers(number: int, seam: Seam, note: str) -> Iterator[Any]:
    line = messages.points(seam.points + LINE_LIFT * seam.normals)
    yield marker("seam", number, Shape.LINE_STRIP, (0.002, 0, 0), _ORANGE, points=line)
    yield marker("start", number, Shape.SPHERE, (0.008,) * 3, _GREEN, pose=_at(seam.points[0]))
    if not seam.closed:
        yield marker("end", number, Shape.SPHERE, (0.008,) * 3, _RED, pose=_at(seam.points[-1]))
    text = f"{number}: {seam.kind}, {1000 * seam.length:.0f} mm" + (note and f", {note}")
    yield _label("label", number, seam.points[0] + (0, 0, 0.08), text)


def _caveat_markers(number: int, caveat: Caveat) -> Iterator[Any]:
    seam, color = caveat.seam, _YELLOW if caveat.welded else _RED
    line = messages.points(seam.points + LINE_LIFT * seam.normals)
    yield marker("caveat", number, Shape.LINE_STRIP, (0.004, 0, 0), color, points=line)
    text = f"{1000 * seam.length:.0f} mm {'unmeasured' if caveat.welded else 'left'}"
    yield _label("caveat_label", number, seam.points.mean(axis=0) + 0.05 * seam.normals[0], text)


def seam_markers(
    seams: Mapping[int, Seam],
    caption: str,
    notes: Mapping[int, str],
    caveats: Sequence[Caveat] = (),
) -> Any:
    """A ``MarkerArray`` of numbered seams and their ends, which replaces the last one."""
    markers = [marker("", 0, Shape.SPHERE, (0, 0, 0), _WHITE, action=DELETE_ALL)]
    markers += [m for n, seam in seams.items() for m in _seam_markers(n, seam, notes.get(n, ""))]
    markers += [m for n, caveat in enumerate(caveats) for m in _caveat_markers(n, caveat)]
    if caption and seams:
        middle = np.concatenate([seam.points for seam in seams.values()]).mean(axis=0)
        markers.append(_label("caption", 0, middle + (0, 0, 0.12), caption))
    return messages.message("visualization_msgs/MarkerArray", markers)


def waypoints_along(seam: Seam) -> Array:
    """Poses (n, 4, 4) of the wire along a seam, with x in the direction of travel."""
    columns = np.hstack([seam.points, -seam.normals, tangents(seam.points)])
    rows = interpolate(stations(seam.length, _WAYPOINT_STEP), arclength(seam.points), columns)
    return pose_from_axes(*np.split(rows, 3, axis=1))


def waypoint_poses(base_from_tcp: Array) -> Any:
    """A ``PoseArray``. Like the markers it has no stamp, since it holds until it is replaced."""
    poses = messages.poses(base_from_tcp) if len(base_from_tcp) else []
    return messages.message(
        "geometry_msgs/PoseArray", messages.header(0, messages.BASE_FRAME), poses
    )
