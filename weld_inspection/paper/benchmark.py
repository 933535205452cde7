"""Entropy and whole segmentation, timed beside plain scikit-image on the same photos."""

from collections.abc import Callable, Iterator, Sequence
from time import process_time
from typing import Any

import numpy as np
from scipy.ndimage import binary_fill_holes
from skimage import filters, measure, morphology, restoration

from weld_core.geometry import Array
from weld_inspection.paper import segmentation
from weld_inspection.paper.entropy import RADIUS_PX, local_entropy

Stage = Callable[[Array], Array]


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


def _largest_difference(ours: Sequence[Array], plain: Sequence[Array]) -> str:
    return f"to {max(np.abs(a - b).max() for a, b in zip(ours, plain, strict=True)):.1e} bits"


def _shared_pixels(ours: Sequence[Array], plain: Sequence[Array]) -> str:
    return (
        f"on {np.mean([np.mean(a == b) for a, b in zip(ours, plain, strict=True)]):.1%} of pixels"
    )


def _timed(stage: Stage, grey: Array) -> tuple[Array, float]:
    start = process_time()
    return stage(grey), 1000 * (process_time() - start)


def stage_times(greys: Sequence[Array]) -> Iterator[dict[str, Any]]:
    """Median milliseconds of CPU time a photo, with both versions taking turns."""
    for name, versions, agreement in (
        ("entropy", (local_entropy, plain_entropy), _largest_difference),
        ("segmentation", (segmentation.segment_bead, plain_segmentation), _shared_pixels),
    ):
        turns = [[_timed(version, grey) for version in versions] for grey in (greys[0], *greys)][1:]
        ours_ms, plain_ms = np.median([[ms for _, ms in turn] for turn in turns], axis=0).tolist()
        yield {
            "stage": name,
            "ours_ms": ours_ms,
            "scikit_image_ms": plain_ms,
            "speed_up": plain_ms / ours_ms,
            "agree": agreement(*([turn[which][0] for turn in turns] for which in (0, 1))),
        }
