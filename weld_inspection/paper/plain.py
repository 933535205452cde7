"""The paper's entropy and segmentation in plain scikit-image, to time ours beside."""

import numpy as np
from scipy.ndimage import binary_fill_holes
from skimage import filters, measure, morphology, restoration

from weld_core.geometry import Array
from weld_inspection.paper import segmentation
from weld_inspection.paper.entropy import RADIUS_PX


def plain_entropy(grey: Array) -> Array:
    """As the paper computes it."""
    return filters.rank.entropy(grey, morphology.disk(RADIUS_PX))


def plain_segmentation(grey: Array) -> Array:
    """The steps of `segmentation.segment_bead`, each with scikit-image's or SciPy's function."""
    smooth = restoration.denoise_bilateral(
        plain_entropy(grey),
        segmentation.BLUR_WINDOW_PX,
        segmentation.BLUR_SIGMA_BITS,
        segmentation.BLUR_SIGMA_PX,
        mode="reflect",
    )
    filled = binary_fill_holes(smooth > filters.threshold_isodata(smooth))
    labels = measure.label(morphology.opening(filled, segmentation.CLEANING))
    return labels == 1 + np.bincount(labels.ravel(), minlength=2)[1:].argmax()
