"""Random cuts from a labelled photo, and the seam segmentation paper's compositing."""

import cv2
import numpy as np

from weld_core.geometry import Array


def crop(
    rng: np.random.Generator, photo: Array, labels: Array, seam: Array, size: int
) -> tuple[Array, Array]:
    """A square that is scaled, turned and flipped. Most hold a pixel that ``seam`` flags.

    It stays inside the photo, because a mirrored or smeared border would invent seams. It is
    scaled only a little, because its labels' width is scaled with it.
    """
    extent = np.array(labels.shape[::-1])
    span = min(size * np.exp(rng.uniform(-0.07, 0.07)), extent.min())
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
    corner = middle - axes.sum(axis=1) * (size - 1) / (2 * size)
    image_from_crop = np.column_stack([axes / size, corner])

    def cut(image: Array, flags: int) -> Array:
        flags |= cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            image, image_from_crop, (size, size), None, flags, cv2.BORDER_REPLICATE
        )

    return cut(photo, cv2.INTER_LINEAR), cut(labels, cv2.INTER_NEAREST)


def composite(photo: Array, work: Array, scene: Array) -> Array:
    """What ``work`` flags in a crop, laid on another scene."""
    cover = np.clip(5 * cv2.blur(work.astype(np.float32), (5, 5)) - 0.7, 0, 1)
    return cv2.blendLinear(photo, scene, cover, 1 - cover)
