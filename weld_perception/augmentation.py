"""Random changes to a labelled photo: those of the seam segmentation paper, and a camera's own."""

import cv2
import numpy as np

from weld_core.geometry import Array


def crop(
    rng: np.random.Generator, photo: Array, labels: Array, seam: Array, size: int
) -> tuple[Array, Array]:
    """A square that is scaled, turned and flipped. Most hold a pixel that ``seam`` flags.

    It stays inside the photo, because a mirrored or smeared border would invent seams. Its
    labels have half its size, as a network's logits do.
    """
    extent = np.array(labels.shape[::-1])
    span = min(size * np.exp(rng.uniform(-0.15, 0.15)), extent.min())
    angle = rng.uniform(-np.pi, np.pi)
    if span * (abs(np.cos(angle)) + abs(np.sin(angle))) > extent.min():
        angle = np.pi / 2 * rng.integers(4)
    cos, sin = np.cos(angle), np.sin(angle)
    reach = min(span * (abs(cos) + abs(sin)), extent.min()) / 2
    low, high = reach - 0.5, extent - 0.5 - reach
    if rng.random() < 0.7 and (pixels := np.flatnonzero(seam)).size:
        spot = np.array(divmod(rng.choice(pixels), extent[0]))[::-1]
        low, high = (np.clip(spot + side * span / 3, low, high) for side in (-1, 1))
    middle = rng.uniform(low, np.maximum(low, high))
    axes = np.array([[cos, -sin], [sin, cos]]) * (rng.choice([-1, 1]), 1) * span

    def cut(image: Array, side: int, flags: int) -> Array:
        corner = middle - axes.sum(axis=1) * (side - 1) / (2 * side)
        image_from_crop, flags = (
            np.column_stack([axes / side, corner]),
            flags | cv2.WARP_INVERSE_MAP,
        )
        return cv2.warpAffine(
            image, image_from_crop, (side, side), None, flags, cv2.BORDER_REPLICATE
        )

    return cut(photo, size, cv2.INTER_LINEAR), cut(labels, size // 2, cv2.INTER_NEAREST)


def composite(photo: Array, work: Array, scene: Array) -> Array:
    """What ``work`` flags in a crop's labels, laid on another scene."""
    near = cv2.resize(cv2.blur(work.astype(np.float32), (3, 3)), photo.shape[1::-1])
    cover = np.clip(5 * near - 0.7, 0, 1)
    return cv2.blendLinear(photo, scene, cover, 1 - cover)


def _shadow(rng: np.random.Generator, size: int) -> Array:
    """The light that is left under a polygon with a soft edge, as an RGB gain."""
    light: Array = np.ones((size // 2, size // 2), np.float32)
    corners = rng.uniform(-0.3, 1.3, (rng.integers(3, 6), 2)) * len(light)
    cv2.fillPoly(light, [corners.astype(np.int32)], (rng.uniform(0.4, 0.9),))
    light = cv2.blur(light, (int(rng.integers(2, 12)),) * 2)
    return cv2.cvtColor(cv2.resize(light, (size, size)), cv2.COLOR_GRAY2RGB)


def relight(rng: np.random.Generator, photo: Array) -> Array:
    """Vary gamma, brightness, contrast, colour, shadows, focus and noise. The result is float."""
    gain = np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.03 if rng.random() < 0.9 else 0.5, 3))
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.25))
    levels += rng.uniform(-0.05, 0.12) * -np.sin(2 * np.pi * levels)
    curve = np.clip(255 * (levels * gain + rng.normal(0, 0.03)), 0, 255)
    result: Array = cv2.LUT(photo, curve.astype(np.float32)[None])
    if rng.random() < 0.08:
        result = cv2.transform(result, np.eye(3)[rng.permutation(3)])
    if rng.random() < 0.2:
        result *= _shadow(rng, len(photo))
    if rng.random() < 0.35:  # out of focus if positive, and sharpened if negative
        softness = rng.uniform(-1.5, 1)
        blurred = cv2.GaussianBlur(result, (5, 5), rng.uniform(0.7, 1.5))
        result = cv2.addWeighted(result, 1 - softness, blurred, softness, 0)
    if rng.random() < 0.2:
        result += rng.uniform(0, 6) * rng.standard_normal(result.shape, np.float32)
    return np.clip(result, 0, 255)
