"""A photo of one bead alone, cut from a wider one."""

import cv2
import numpy as np

from weld_core.camera import Frame
from weld_core.curves import resample, tangents
from weld_core.geometry import Array, apply

_HALF_WIDTH_M = 0.02


def bead_strip(frame: Frame, base_from_camera: Array, seam: Array) -> Array:
    """The 40 mm around a seam (n, 3), straightened so that it runs from left to right."""
    points = apply(np.linalg.inv(base_from_camera), seam)
    line = resample(frame.camera.project(points), 1.0)
    half_px = round(frame.camera.fx * _HALF_WIDTH_M / np.median(points[:, 2]))
    right = tangents(line)[:, ::-1] * (-1, 1)
    pixels = line + np.arange(-half_px, half_px + 1)[:, None, None] * right
    return cv2.remap(frame.color, pixels.astype(np.float32), np.empty(0), cv2.INTER_CUBIC)
