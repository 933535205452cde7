"""Pictures with no bead in them, mostly from a shop's own photos, to teach a model the difference.

Bare plate is smooth and even, as a good bead is, so a model that has seen only beads passes it.
"""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from PIL import Image
from skimage import data

from weld_core.geometry import Array
from weld_inspection.photos.features import VIEW_PX

_SAMPLES = "astronaut", "brick", "camera", "coffee", "coins", "gravel", "page", "rocket", "text"


def _margin(rng: np.random.Generator, photo: Array) -> Array:
    """The plainest of some patches along a photo's long edges."""
    lying = np.rot90(photo) if photo.shape[0] > photo.shape[1] else photo
    height = max(round(len(lying) * rng.uniform(0.12, 0.22)), 1)
    width = min(round(height * rng.uniform(2, 5)), lying.shape[1])
    starts = rng.integers(lying.shape[1] - width + 1, size=3)
    patches = [edge[:height, at : at + width] for edge in (lying, lying[::-1]) for at in starts]
    return cv2.resize(min(patches, key=lambda patch: patch.mean(axis=2).std()), VIEW_PX)


def _plate(rng: np.random.Generator, photo: Array) -> Array:
    """Mottled or brushed steel in a photo's colours."""
    tint = cv2.resize(photo, (2, 2), interpolation=cv2.INTER_AREA)
    plate = cv2.resize(tint, VIEW_PX, interpolation=cv2.INTER_CUBIC).astype(float)
    for _ in range(4):
        cells = np.maximum(np.array(VIEW_PX) / 2 ** rng.uniform(0, 5, 2), 2).astype(int)
        grain = cv2.resize(rng.normal(size=cells[::-1]), VIEW_PX, interpolation=cv2.INTER_CUBIC)
        plate *= 1 + rng.exponential(0.04) * grain[..., None]
    return np.clip(plate * rng.uniform(0.7, 1.6), 0, 255).astype(np.uint8)


def _anything_else(rng: np.random.Generator, _: Array) -> Array:
    """Part of one of the sample photos that are installed with scikit-image."""
    photo = Image.fromarray(getattr(data, rng.choice(_SAMPLES))()).convert("RGB")
    size = np.array(photo.size) * rng.uniform(0.4, 1, 2)
    corner = rng.uniform(0, photo.size - size)
    return np.asarray(photo.resize(VIEW_PX, box=(*corner, *(corner + size))))


def _with_open_joint(rng: np.random.Generator, plate: Array) -> Array:
    """A dark gap, between bevels that catch the light."""
    plate, ends = plate.copy(), rng.uniform(0.25, 0.75, 2) * VIEW_PX[1]
    start, stop = (-20, int(ends[0])), (VIEW_PX[0] + 20, int(ends[1]))
    for widest, shade in ((40, rng.uniform(0.6, 1.6)), (8, rng.uniform(0, 0.4))):
        band = np.zeros(plate.shape[:2], np.uint8)
        cv2.line(band, start, stop, (255,), int(rng.integers(1, widest)), cv2.LINE_AA)
        plate = np.clip(plate * (1 + (shade - 1) * band[..., None] / 255), 0, 255).astype(np.uint8)
    return plate


def blanks(photos: Iterable[Array], seed: int = 0) -> Iterator[Array]:
    """One for each photo: bare plate, an unwelded joint, or something else altogether."""
    rng = np.random.default_rng(seed)
    for index, photo in enumerate(photos):
        plate = (_margin, _plate, _anything_else)[index % 3](rng, photo)
        yield _with_open_joint(rng, plate) if index % 4 == 0 else plate
