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
        """Pixels (..., 2) of points (..., 3) in the optical frame.

        ``cv2.projectPoints`` gives the same, but its Jacobian makes it too slow for whole images.
        """
        k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, *[0.0] * (8 - len(self.distortion)))
        x, y = points[..., 0] / points[..., 2], points[..., 1] / points[..., 2]
        r2 = x * x + y * y
        gain = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        u = x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
        v = y * gain + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
        # Far outside the image the polynomial folds back into it.
        return np.where(
            r2[..., None] < 4, np.stack([self.fx * u + self.cx, self.fy * v + self.cy], -1), -1e4
        )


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
