"""Point clouds of welded work, from any scanner."""

from io import BufferedReader, BytesIO
from pathlib import Path

import numpy as np
from pypcd4 import PointCloud
from scipy.spatial import cKDTree

from weld_core.errors import BadInput
from weld_core.files import reading, within_limit
from weld_core.geometry import Array, unit
from weld_inspection.laser.surface import Resolution

_MIN_POINTS, _MOST_MB, _SIZE_M = 1000, 1000, (0.02, 5)
_NEIGHBOURS = 12
_ON_PLANE_M = 0.0003


def read_cloud(path: Path, millimetres: float = 1.0) -> Array:
    """The points (n, 3) of a PCD file in metres, given how many millimetres its unit is."""
    with reading(path):
        content = within_limit(path, _MOST_MB).read_bytes()
    if b"DATA ascii" in content[:2000]:  # the library takes single spaces only
        content = b"\n".join(b" ".join(line.split()) for line in content.splitlines())
    with reading(f"{path} is no whole PCD file", Exception):
        cloud = PointCloud.from_fileobj(BufferedReader(BytesIO(content)))
        points = cloud.numpy(("x", "y", "z")).astype(float) * millimetres / 1000
    if len(points) != cloud.points:
        raise BadInput(f"{path} has {len(points)} of its {cloud.points} points; it is cut short")
    points = np.unique(points[np.isfinite(points).all(axis=1)], axis=0)
    if len(points) < _MIN_POINTS:
        raise BadInput(f"{path} has {len(points)} points; a bead needs at least {_MIN_POINTS}")
    size = np.linalg.norm(np.ptp(np.percentile(points, [1, 99], axis=0), axis=0))
    if not _SIZE_M[0] < size < _SIZE_M[1]:
        raise BadInput(f"{path} would be {1000 * size:.3g} mm across; give its unit with --scale")
    return points


def resolution_of(points: Array) -> Resolution:
    """From how close the points lie, and how far from a plane through their neighbours."""
    distances, near = cKDTree(points).query(points[:: len(points) // 2000 + 1], _NEIGHBOURS)
    spacing = float(np.median(distances[:, -1]) * (np.pi / _NEIGHBOURS) ** 0.5)
    patches = points[near] - points[near].mean(axis=1, keepdims=True)
    noise = float(np.median(np.linalg.svd(patches, compute_uv=False)[:, -1]) / _NEIGHBOURS**0.5)
    roughness = max(3 * noise, spacing / 4)
    return Resolution(step=spacing / 2, reach=0.02, hole=6 * spacing, roughness=roughness)


def plate_frame(points: Array) -> Array:
    """``cloud_from_plate`` of the plane that most points lie in, with z toward the others."""
    some = points[:: len(points) // 4000 + 1]
    a, b, c = some[np.random.default_rng(0).integers(len(some), size=(3, 500))]
    normals = unit(np.cross(b - a, c - a) + 1e-18)
    on_each = np.abs(normals @ some.T - np.sum(normals * a, axis=1)[:, None]) < _ON_PLANE_M
    on = some[on_each[on_each.sum(axis=1).argmax()]]
    x, _, z = np.linalg.svd(on - on.mean(axis=0), full_matrices=False)[2]
    heights = (some - on.mean(axis=0)) @ z
    z *= np.copysign(1, np.sign(heights[np.abs(heights) > 2 * _ON_PLANE_M]).sum())
    cloud_from_plate = np.eye(4)
    cloud_from_plate[:3] = np.column_stack([x, np.cross(z, x), z, on.mean(axis=0)])
    return cloud_from_plate
