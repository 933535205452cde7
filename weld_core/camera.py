"""The camera model and its frames. Pixel (0, 0) is the centre of the top left pixel."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from weld_core.geometry import Array, apply


@dataclass(frozen=True)
class CameraModel:
    """A pinhole camera with ROS's ``plumb_bob`` or ``rational_polynomial`` distortion."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 5

    @property
    def matrix(self) -> Array:
        """The 3x3 intrinsic matrix."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def rays(self, pixels: Array) -> Array:
        """Rays with z = 1, in the optical frame, through pixels (..., 2) given as (u, v)."""
        flat = np.asarray(pixels, float).reshape(-1, 1, 2)
        xy = cv2.undistortPoints(flat, self.matrix, np.array(self.distortion)).reshape(-1, 2)
        return np.column_stack([xy, np.ones(len(xy))]).reshape(*pixels.shape[:-1], 3)

    def project(self, points: Array) -> Array:
        """Pixels (n, 2) of points (n, 3) in the optical frame."""
        zero = np.zeros(3)
        pixels, _ = cv2.projectPoints(points, zero, zero, self.matrix, np.array(self.distortion))
        return pixels.reshape(-1, 2)


@lru_cache(maxsize=1)
def pixel_rays(camera: CameraModel) -> Array:
    """The ray through every pixel, shaped (height, width, 3). It is shared: do not change it."""
    return camera.rays(np.stack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)), -1))


@dataclass(frozen=True)
class Frame:
    """One RGB-D exposure.

    Attributes:
        stamp: Time of the exposure, in seconds.
        color: RGB, uint8, (height, width, 3).
        depth: Metres along the optical axis, aligned to ``color``; NaN where there is none.
        camera: The colour camera's model.
    """

    stamp: float
    color: Array
    depth: Array
    camera: CameraModel

    def points(self, base_from_camera: Array) -> Array:
        """Each pixel's point in ``base_link``, (height, width, 3); NaN where it has no depth."""
        return apply(base_from_camera, pixel_rays(self.camera) * self.depth[..., None])
