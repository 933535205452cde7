"""The paper's experiments (table 3), less those that repeat one in another library."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

import cv2
import numpy as np

from weld_core.geometry import Array
from weld_inspection.paper.mask_vectors import VECTORS
from weld_inspection.paper.networks import CNN_SIZE_PX, ON_VECTORS, on_images
from weld_inspection.paper.segmentation import as_in_paper, segment_bead

_IMAGES = ("original", "segmented")


def _inputs(photos: Iterable[Array]) -> dict[str, Array]:
    inputs = defaultdict(list)
    for grey in map(as_in_paper, photos):
        mask = segment_bead(grey)
        for name, vector in VECTORS.items():
            inputs[name].append(vector(mask))
        for name, image in zip(_IMAGES, (grey, grey * mask), strict=True):
            inputs[name].append(cv2.resize(image, CNN_SIZE_PX, interpolation=cv2.INTER_AREA))
    return {name: np.array(rows, np.float32) for name, rows in inputs.items()}


def experiments(
    photos: Iterable[Array], bad: Array, folds: list[tuple[Array, Array]], epochs: int
) -> Iterator[tuple[str, Array]]:
    """Each experiment's name, and its chance of ``nok`` for each photo when that was held out."""
    inputs = _inputs(photos)
    pairs = *product(ON_VECTORS.items(), VECTORS), *product(on_images(epochs).items(), _IMAGES)
    for (network, classify), kind in pairs:
        chances = np.empty(len(bad))
        for train, test in folds:
            chances[test] = classify(inputs[kind][train], bad[train], inputs[kind][test])
        yield f"{network} {kind}", chances
