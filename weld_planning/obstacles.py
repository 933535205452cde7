"""What the camera saw standing on the table, as points to keep clear of."""

import numpy as np

from weld_core.geometry import Array

_VOXEL = 0.004


def obstacle_points(points: Array, table_top: float) -> Array:
    """One mean point for each 4 mm voxel above the table. Points (..., 3) may be NaN."""
    points = points[points[..., 2] > table_top + _VOXEL]
    keys = (points // _VOXEL).astype(np.int64) @ (1 << 40, 1 << 20, 1)
    _, voxel, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(voxel, column) for column in points.T])
    return (sums / counts[:, None])[counts >= 3]
