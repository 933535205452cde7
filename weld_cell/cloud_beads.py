"""The welds in a point cloud: whatever stands on its largest flat plate, traced like a mask."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import cKDTree

from weld_core.cell import QualityLevel
from weld_core.curves import resample, smooth, tangents
from weld_core.errors import BadInput, Refusal
from weld_core.geometry import Array, apply, dot, unit
from weld_core.mask import SeamMask
from weld_core.seam import Seam
from weld_inspection.laser.clouds import plate_frame, read_cloud, resolution_of
from weld_inspection.laser.grading import Grading, Requirement, grade
from weld_inspection.laser.sizes import measure_bead
from weld_inspection.laser.surface import from_cloud
from weld_planning.tracing import trace

_PIXEL_M, _MAX_SPACING_M = 0.0005, 0.001
_BEAD_M, _WALL_M = (0.0005, 0.006), (0.009, 0.015)  # heights over the plate
_WALL_SHARE = 0.004
_JOINED_PX, _MARGIN_PX = 7, 20
_BEAD_SMOOTHING_PX, _WALL_SMOOTHING_PX = 12, 3  # a bead's outline is ragged, and a wall's is not
_NEAR_M = 0.015
_UP = np.array([0, 0, 1.0])


def _lines(spots: Array, smoothing_px: float) -> list[Array]:
    """Smooth centerlines (n, 3) on the plate, through the spots (m, 2)."""
    if not len(spots):
        return []
    corner = spots.min(axis=0) - _MARGIN_PX * _PIXEL_M
    u, v = np.round((spots - corner) / _PIXEL_M).astype(int).T
    mask = np.zeros((v.max() + _MARGIN_PX, u.max() + _MARGIN_PX), np.float32)
    mask[v, u] = 1
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_JOINED_PX, _JOINED_PX))
    lines = []
    for line in trace(SeamMask(cv2.dilate(mask, brush))):
        weights = np.ones(len(line.pixels))
        pixels = smooth(line.pixels, smoothing_px, weights=weights, closed=line.closed)
        lines.append(np.pad(resample(corner + _PIXEL_M * pixels, _PIXEL_M), ((0, 0), (0, 1))))
    return lines


def _fillet(foot: Array, plate: Array) -> Seam:
    """It faces the side of the wall on which the plate is seen."""
    (apart, at), right = cKDTree(foot).query(plate), np.cross(tangents(foot), _UP)
    side = np.copysign(1, dot(plate - foot[at], right[at])[apart < _NEAR_M].sum())
    return Seam(foot, unit(_UP + side * right), "fillet")


def find_welds(points: Array) -> list[Seam]:
    """Fillet welds at the foot of any wall, and otherwise butt welds, longest first."""
    cloud_from_plate = plate_frame(points)
    local = apply(np.linalg.inv(cloud_from_plate), points)
    bead, wall = (
        local[(local[:, 2] > low) & (local[:, 2] < high), :2] for low, high in (_BEAD_M, _WALL_M)
    )
    if len(wall) > _WALL_SHARE * len(points):
        plate = local[np.abs(local[:, 2]) < _BEAD_M[0]][::10]
        seams = [_fillet(foot, plate) for foot in _lines(wall, _WALL_SMOOTHING_PX)]
    else:
        lines = _lines(bead, _BEAD_SMOOTHING_PX)
        seams = [Seam(line, np.tile(_UP, (len(line), 1)), "butt") for line in lines]
    return [seam.transformed(cloud_from_plate) for seam in seams]


def grade_cloud(
    path: Path, scale: float, level: QualityLevel, thickness_mm: float, throat_mm: float | None
) -> Iterator[tuple[Seam, Grading]]:
    """Each weld in a PCD file whose unit is ``scale`` millimetres, with its grading."""
    points = read_cloud(path, scale)
    resolution = resolution_of(points)
    if resolution.step > _MAX_SPACING_M / 2:
        apart = f"{2000 * resolution.step:.1f} mm apart"
        raise Refusal(f"the points of {path} are {apart}, and a bead needs 1 mm or less")
    if not (seams := find_welds(points)):
        raise Refusal(f"{path} shows no bead or wall on a flat plate")
    for seam in seams:
        if throat_mm is None and seam.kind == "fillet":
            raise BadInput(f"{path} shows a fillet weld; give its nominal throat with --throat")
        bead = measure_bead(from_cloud(seam, points, resolution), seam.kind)
        yield seam, grade(bead, Requirement(level, thickness_mm, throat_mm or 0))
