"""The frames of a bag that are worth labelling: one sharp frame of each view."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from weld_core.geometry import Array

_THUMBNAIL = (64, 48)
_CHANGED_LEVELS = 12


def _thumbnail(grey: Array) -> Array:
    return cv2.resize(grey, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.int16)


def distinct_frames(
    frames: Iterable[tuple[float, Array]], min_change: float
) -> Iterator[tuple[float, Array]]:
    """The sharpest of each run of like frames, unless it is like one that came before.

    Near copies cost labelling time, and would flatter the score on held-out photos.

    Args:
        frames: Stamps and RGB images.
        min_change: Frames are alike if less than this share of the picture differs.
    """

    def alike(a: Array, b: Array) -> bool:
        return bool((np.abs(a - b) > _CHANGED_LEVELS).mean() < min_change)

    views: list[Array] = []
    best, best_sharpness = None, 0.0
    for stamp, color in frames:
        grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
        thumbnail, sharpness = _thumbnail(grey), float(cv2.Laplacian(grey, cv2.CV_32F).var())
        if not any(alike(thumbnail, view) for view in reversed(views)):
            if best is not None:
                yield best
            views.append(thumbnail)
            best, best_sharpness = (stamp, color), sharpness
        elif alike(thumbnail, views[-1]) and sharpness > best_sharpness:
            best, best_sharpness = (stamp, color), sharpness
    if best is not None:
        yield best
