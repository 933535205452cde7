"""What the made images teach: their size, their classes, and the stripe that marks a seam."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from weld_core.camera import CameraModel
from weld_core.curves import resample, runs
from weld_core.geometry import Array, apply
from weld_core.mask import LABEL_WIDTH_PX, NOT_JOINTS

CLASSES = (*NOT_JOINTS, "butt", "v_groove", "fillet", "lap", "corner")
PLATE = CLASSES.index("plate")
SIZE_PX = 480
_WIDEST_PX = 20


def label_width(gap_px: float, mouth_px: float) -> float:
    """In a close-up a label widens with the joint, whose centre is less sharply defined there."""
    return float(np.clip(max(gap_px, mouth_px / 10), LABEL_WIDTH_PX, _WIDEST_PX))


def seen_stretches(
    seam: Array, unhidden: Array, camera: CameraModel, base_from_camera: Array
) -> list[tuple[Array, float]]:
    """Each stretch of a seam that is in view: its pixels, and their number to a unit of length."""
    local = apply(np.linalg.inv(base_from_camera), seam)
    ahead = np.abs(local[:, :2]).max(axis=1) < 1.5 * local[:, 2]
    return [
        (camera.project(local[start:stop]), float(camera.fx / np.median(local[start:stop, 2])))
        for start, stop in runs(ahead & unhidden)
        if stop - start > 1
    ]


def draw_stripe(labels: Array, pixels: Array, width: float, joint: str) -> None:
    """Label the pixels whose centres lie within half of ``width`` from a polyline."""
    near = np.zeros_like(labels)
    cv2.polylines(near, [np.round(pixels).astype(np.int32)], False, (1,), round(width) + 3)
    spots = np.argwhere(near)
    inside = cKDTree(resample(pixels, 0.5)).query(spots[:, ::-1])[0] < width / 2
    labels[tuple(spots[inside].T)] = CLASSES.index(joint)
