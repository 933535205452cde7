"""A RealSense D455 at 848x480, with the ways in which its depth goes wrong."""

import cv2
import numpy as np

from weld_core.camera import CameraModel, Frame
from weld_core.geometry import Array, apply, dot, unit
from weld_sim.look import Look
from weld_sim.render import Rendering, render
from weld_sim.scene import Scene

COLOR_CAMERA = CameraModel(
    848, 480, 419.0, 418.6, 425.3, 242.1, (-0.057, 0.068, 0.0004, 0.0007, -0.022)
)
MIN_RANGE_M = 0.34
_BASELINE_M, _DEPTH_FOCAL_PX, _SUBPIXEL = 0.095, 425.0, 0.08
_IMAGERS_X_M = (-0.059, 0.036)  # the stereo pair, from the colour camera


def _blotches(rng: np.random.Generator, shape: tuple[int, ...], size_px: float) -> Array:
    """Smooth noise with unit variance."""
    noise = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), size_px)
    return noise / noise.std()


def _depth(
    rng: np.random.Generator, scene: Scene, image: Rendering, base_from_camera: Array
) -> Array:
    hits, shape = image.hits, image.exposure.shape
    matched = hits.surface >= 0
    for x in _IMAGERS_X_M:  # stereo needs both imagers to see a point, and not edge on
        back = unit(apply(base_from_camera, np.array([x, 0, 0])) - hits.points)
        matched &= scene.sees(hits.points + 1e-4 * hits.normals, back)
        matched &= dot(back, hits.normals) > 0.1
    valid = matched.reshape(shape)

    # Block matching smears disparity, which rounds off grooves and corners.
    focal_baseline = _DEPTH_FOCAL_PX * _BASELINE_M
    disparity = cv2.GaussianBlur(focal_baseline / hits.distance.reshape(shape), (0, 0), 1.5)
    noise = 0.9 * _blotches(rng, shape, 2) + 0.44 * _blotches(rng, shape, 20)
    depth = focal_baseline / (disparity + _SUBPIXEL * noise)

    # Glare drowns the projected pattern: no match in its core, and false ones around it.
    glare = cv2.GaussianBlur(np.minimum(image.exposure, 4), (0, 0), 2)
    valid &= glare + 0.15 * _blotches(rng, shape, 2) < 1.5
    mistaken = _blotches(rng, shape, 3)
    depth += np.where((glare > 0.9) & (np.abs(mistaken) > 1.6), 0.025 * np.sign(mistaken), 0)
    valid &= (depth >= MIN_RANGE_M) & (_blotches(rng, shape, 1.5) < 2.7)
    return np.where(valid, np.round(depth, 3), np.nan).astype(np.float32)


def expose(
    rng: np.random.Generator,
    stamp: float,
    scene: Scene,
    look: Look,
    base_from_camera: Array,
    fine_detail: Array,
) -> Frame:
    """Take a colour image with aligned depth. ``fine_detail`` is as for `render`."""
    image = render(rng, scene, look, COLOR_CAMERA, base_from_camera, fine_detail)
    return Frame(stamp, image.color, _depth(rng, scene, image, base_from_camera), COLOR_CAMERA)
