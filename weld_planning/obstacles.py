"""What the camera saw standing on the table, as points to keep clear of."""

import cv2
import numpy as np

from weld_core.camera import Frame
from weld_core.geometry import Array

_VOXEL = 0.004
_SPECKLE_PX = 150
_SPECKLE_STEP_MM = 8
_GLARE_LEVEL = 240


def obstacle_points(frame: Frame, base_from_camera: Array, table_top: float) -> Array:
    """One mean point for each 4 mm voxel above the table, in ``base_link``.

    Glare gives false depth, centimetres off. So patches that do not join up with their
    surroundings are dropped, and so is everything in a saturated area.
    """
    millimetres = np.nan_to_num(1000 * frame.depth).clip(0, 32000).astype(np.int16)
    glare = cv2.blur(frame.color.max(axis=2), (5, 5)) > _GLARE_LEVEL
    millimetres[glare] = 0
    cv2.filterSpeckles(millimetres, 0, _SPECKLE_PX, _SPECKLE_STEP_MM)
    points = frame.points(base_from_camera)[millimetres > 0]
    points = points[points[:, 2] > table_top + _VOXEL]
    keys = (points // _VOXEL).astype(np.int64) @ (1 << 40, 1 << 20, 1)
    _, voxel, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(voxel, column) for column in points.T])
    return (sums / counts[:, None])[counts >= 3]
