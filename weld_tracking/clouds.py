"""The job's question to the tracker, and its answer, as ``PointCloud2`` in ``base_link``.

Times within a cloud are seconds before its stamp, which a FLOAT32 holds to microseconds.
"""

from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from weld_core.decoding import columns_from_cloud, stamp_of
from weld_core.errors import BadInput
from weld_core.geometry import Array, unit
from weld_core.mask import KINDS, kind_number
from weld_core.messages import BASE_FRAME, point_cloud
from weld_core.seam import Seam
from weld_core.trajectory import Window
from weld_tracking.correction import Correction

_SEAM = ("x", "y", "z", "normal_x", "normal_y", "normal_z", "kind")
_SCANNED = (*_SEAM, "leg", "start", "stop", "procedure")
_CORRECTED = (*_SEAM, "offset_left", "offset_up", "measured", "tacked", "age")


def _rows(seam: Seam, *more: Array | float) -> Array:
    extra = (np.broadcast_to(each, len(seam.points)) for each in (kind_number(seam.kind), *more))
    return np.column_stack([seam.points, seam.normals, *extra])


def _table(cloud: Any, names: tuple[str, ...]) -> Array:
    table = np.column_stack(columns_from_cloud(cloud, names)).astype(float)
    if not (len(table) > 1 and np.isfinite(table).all() and 0 <= table[0, 6] < len(KINDS)):
        raise BadInput("a seam needs two or more finite points, and a known kind")
    return table


def _seam(rows: Array) -> Seam:
    return Seam(rows[:, :3], unit(rows[:, 3:6]), KINDS[int(rows[0, 6])])


def scanned_cloud(
    stamp: float, legs: list[Seam], windows: list[list[Window]], procedure: int
) -> Any:
    """The camera's legs, each once for every pass over it. Procedures are counted from 0."""
    blocks = [
        _rows(leg, number, stamp - start, stamp - stop, procedure)
        for number, (leg, passes) in enumerate(zip(legs, windows, strict=True))
        for start, stop in passes
    ]
    return point_cloud(stamp, BASE_FRAME, _SCANNED, np.concatenate(blocks))


def scans_from(cloud: Any) -> tuple[list[Seam], list[list[Window]], int]:
    """The legs, passes and procedure of a `scanned_cloud`."""
    table, stamp = _table(cloud, _SCANNED), stamp_of(cloud)
    legs: dict[float, Seam] = {}
    windows: dict[float, list[Window]] = {}
    for block in np.split(table, np.flatnonzero(np.diff(table[:, 7:], axis=0).any(axis=1)) + 1):
        leg, start, stop = block[0, 7:10]
        legs[leg] = _seam(block)
        windows.setdefault(leg, []).append((stamp - start, stamp - stop))
    return [*legs.values()], [*windows.values()], int(table[0, 10])


def corrected_cloud(stamp: float, correction: Correction) -> Any:
    """The path to weld. Each point has the age of the nearest profile that was used."""
    used, seam = correction.measurements, correction.seam
    _, nearest = cKDTree([each.center for each in used]).query(seam.points)
    ages = stamp - np.array([each.profile.stamp for each in used])[nearest]
    rows = _rows(seam, *correction.offsets.T, correction.measured, correction.tacked, ages)
    return point_cloud(stamp, BASE_FRAME, _CORRECTED, rows)


def correction_from(cloud: Any) -> tuple[Correction, Array]:
    """A `corrected_cloud`: the correction without its measurements, and their profiles' stamps."""
    table = _table(cloud, _CORRECTED)
    measured, tacked = table[:, 9:11].T > 0
    correction = Correction(_seam(table), measured, tacked, table[:, 7:9], [])
    return correction, stamp_of(cloud) - table[:, 11]
