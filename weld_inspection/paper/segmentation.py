"""The bead in a grey photo: the largest patch that is rougher than the plate (section 2.1)."""

import cv2
import numpy as np
from skimage.filters import threshold_isodata
from skimage.morphology import disk

from weld_core.geometry import Array
from weld_inspection.paper.entropy import local_entropy

PHOTO_SIZE_PX = 263, 300
"""The width and height of the paper's photos."""

BLUR_WINDOW_PX, BLUR_SIGMA_PX, BLUR_SIGMA_BITS = 15, 4.0, 0.5
CLEANING = disk(3)


def as_in_paper(photo: Array) -> Array:
    """An RGB photo of any size, in grey and at the paper's size, with its long side upright."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    upright = np.rot90(grey) if grey.shape[1] > grey.shape[0] else grey
    return cv2.resize(upright, PHOTO_SIZE_PX, interpolation=cv2.INTER_AREA)


def _filled(mask: Array) -> Array:
    """All that a flood from beyond the border does not reach."""
    flooded = np.pad(mask, 1)
    cv2.floodFill(flooded, None, (0, 0), (2,))
    return (flooded[1:-1, 1:-1] != 2).astype(np.uint8)


def segment_bead(grey: Array) -> Array:
    """The bead's boolean mask, which is empty for a photo of one shade.

    A bilateral filter stands in for the paper's anisotropic blur. In one dimension, its k-means
    threshold is the isodata one.
    """
    smooth = cv2.bilateralFilter(
        local_entropy(grey), BLUR_WINDOW_PX, BLUR_SIGMA_BITS, BLUR_SIGMA_PX
    )
    level = threshold_isodata(smooth) if np.ptp(smooth) > 0 else np.inf
    rough = (smooth > level).astype(np.uint8)
    clean = cv2.morphologyEx(_filled(rough), cv2.MORPH_OPEN, CLEANING)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(clean)
    areas = statistics[1:, cv2.CC_STAT_AREA]
    return labels == 1 + areas.argmax() if len(areas) else np.zeros(grey.shape, bool)
