"""Any camera that a shop might own, from a webcam to a phone that sharpens and compresses."""

import cv2
import numpy as np

from weld_core.geometry import Array
from weld_sim.materials import GAMMA


def _focused(rng: np.random.Generator, light: Array, unsharp: Array) -> Array:
    """Blurred by the lens, and more where ``unsharp`` nears 1."""
    light = cv2.GaussianBlur(light, (0, 0), 0.35 * np.exp(rng.exponential(0.45)).clip(max=6))
    if rng.random() < 0.35:
        blurred = cv2.GaussianBlur(light, (0, 0), rng.uniform(1, 4))
        share = np.clip(unsharp, 0, 1).astype(np.float32)
        light = cv2.blendLinear(light, blurred, 1 - share, share)
    return light


def snapshot(rng: np.random.Generator, radiance: Array, unsharp: Array) -> Array:
    """An 8-bit photo of linear light. ``unsharp`` is how far each pixel lies out of focus."""
    typical = np.percentile(radiance[::6, ::6], rng.uniform(50, 85)) + 1e-6
    light: Array = radiance * np.float32(np.exp(rng.normal(np.log(0.24), 0.45)) / typical)
    light = np.minimum(light, 30)
    halo = cv2.GaussianBlur(cv2.pyrDown(cv2.pyrDown(light)), (0, 0), rng.uniform(0.7, 5))
    flare = rng.uniform(0, 0.09)
    light = cv2.addWeighted(light, 1, cv2.resize(halo, light.shape[1::-1]), flare, 0)
    light = _focused(rng, light, unsharp)
    if rng.random() < 0.6:  # a shoulder, where a plain sensor clips
        light = 1.15 * light / cv2.sqrt(1 + light * light)
    noise = cv2.GaussianBlur(rng.standard_normal(light.shape[:2], np.float32), (3, 3), 0.6)
    photo: Array = 255 * cv2.pow(np.clip(light, 1e-6, 1), 1 / GAMMA)
    photo += cv2.cvtColor(noise * np.float32(rng.exponential(3)), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.4:
        amount, soft = rng.uniform(0.3, 1.5), cv2.GaussianBlur(photo, (0, 0), rng.uniform(1, 2.5))
        photo = cv2.addWeighted(photo, 1 + amount, soft, -amount, 0)
    photo = cv2.convertScaleAbs(np.maximum(photo, 0))
    if rng.random() < 0.35:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 85))
        photo = np.asarray(cv2.imdecode(cv2.imencode(".jpg", photo, quality)[1], cv2.IMREAD_COLOR))
    return photo
