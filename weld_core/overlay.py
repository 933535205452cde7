"""A photo with its mask and numbered centerlines drawn over it."""

from collections.abc import Sequence

import cv2
import numpy as np

from weld_core.geometry import Array

_MASK_RGB, _LINE_RGB = (0, 200, 255), (255, 60, 0)


def overlay(photo: Array, probability: Array, centerlines: Sequence[Array]) -> Array:
    """RGB, with a dot and a number at the start of each centerline."""
    share = 0.55 * probability[..., None]
    picture = (photo * (1 - share) + share * _MASK_RGB).astype(np.uint8)
    size = max(max(photo.shape) // 800, 1)
    for number, pixels in enumerate(centerlines, 1):
        cv2.polylines(
            picture, [(16 * pixels).astype(np.int32)], False, _LINE_RGB, size + 1, cv2.LINE_AA, 4
        )
        u, v = pixels[0].astype(int).tolist()
        cv2.circle(picture, (u, v), 4 * size, _LINE_RGB, cv2.FILLED, cv2.LINE_AA)
        cv2.putText(
            picture, str(number), (u + 8 * size, v - 8 * size), 0, 0.6 * size, _LINE_RGB, 2 * size
        )
    return picture
