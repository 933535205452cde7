"""Local entropy, from a histogram that slides along each row.

With counts c that sum to n, the entropy is (n log n - sum(c log c)) / n. Only the disc's rim
changes at each step, so that sum is updated, where scikit-image takes 256 logarithms a pixel.
"""

import numpy as np
from numba import njit

from weld_core.errors import BadInput
from weld_core.geometry import Array

RADIUS_PX = 8
_OUTSIDE = 256  # the bin of the pixels beyond the border
_ONE = 2**32  # sums are whole numbers of 1 / _ONE, so that no rounding piles up along a row


@njit(cache=True, nogil=True)
def _slide(padded: Array, reaches: Array, terms: Array, result: Array) -> None:
    radius, area, steps = len(reaches) // 2, np.uint64(len(terms) - 1), np.diff(terms)
    pixels, stride = padded.ravel(), padded.shape[1]
    middles = np.arange(len(reaches)) * stride + radius + 1
    # Unsigned indices spare Numba's test for negative ones.
    gained, lost = (middles + reaches).astype(np.uint64), (middles - reaches - 1).astype(np.uint64)
    counts, one = np.zeros(_OUTSIDE + 1, np.uint64), np.uint64(1)
    for row in range(result.shape[0]):
        counts[:], counts[_OUTSIDE], total = 0, area, terms[area]
        for column in range(-radius, result.shape[1]):
            corner = np.uint64(row * stride + column + radius)
            for line in range(len(reaches)):
                old, new = pixels[corner + lost[line]], pixels[corner + gained[line]]
                counts[old] -= one
                total += steps[counts[new]] - steps[counts[old]]
                counts[new] += one
            if column >= 0:
                inside = area - counts[_OUTSIDE]
                bits = terms[inside] - total + terms[counts[_OUTSIDE]]
                result[row, column] = bits / (_ONE * float(inside))


def local_entropy(grey: Array, radius_px: int = RADIUS_PX) -> Array:
    """The entropy in bits of the disc around each pixel of an 8-bit grey image, as float32."""
    if grey.dtype != np.uint8 or grey.ndim != 2:
        raise BadInput(f"entropy needs an 8-bit grey image, not {grey.dtype} of shape {grey.shape}")
    reaches = np.sqrt(radius_px**2 - np.arange(-radius_px, radius_px + 1) ** 2).astype(np.int64)
    counts = np.arange(np.sum(2 * reaches + 1) + 1)
    terms = np.round(_ONE * counts * np.log2(np.maximum(counts, 1))).astype(np.int64)
    border = (radius_px, radius_px), (2 * radius_px + 1, radius_px)
    padded = np.pad(grey.astype(np.uint16, order="C"), border, constant_values=_OUTSIDE)
    _slide(padded, reaches, terms, result := np.empty(grey.shape, np.float32))
    return result
