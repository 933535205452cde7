"""Three ways to make a vector of a bead's boolean mask (sections 2.2 to 2.4)."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import binary_erosion
from skimage.measure import block_reduce

from weld_core.geometry import Array


def subfield_sums(mask: Array, size_px: int = 50) -> Array:
    """The bead's pixels in each square of a grid, column by column."""
    return block_reduce(mask, size_px, np.sum).ravel(order="F")


def histogram_projection(mask: Array) -> Array:
    """The bead's pixels in each column, and then in each row."""
    return np.concatenate([mask.sum(axis=0), mask.sum(axis=1)])


def polar_boundary(mask: Array) -> Array:
    """The boundary's distance from the middle of its bounding box, at each of 360 degrees.

    Angles run from down the image toward its right. Several points on one degree are averaged.
    """
    rows, columns = np.nonzero(mask & ~binary_erosion(mask))
    if not len(rows):
        return np.zeros(360)
    x, y = (each - (each.min() + each.max()) / 2 for each in (columns, rows))
    degrees = np.round(90 - np.degrees(np.arctan2(y, x))).astype(int) % 360
    known, which, counts = np.unique(degrees, return_inverse=True, return_counts=True)
    radii = np.bincount(which, np.hypot(x, y)) / counts
    return np.interp(np.arange(360), known, radii, period=360)


VECTORS: dict[str, Callable[[Array], Array]] = {
    "sums": subfield_sums,
    "projection": histogram_projection,
    "polar": polar_boundary,
}
