"""What a frozen, exported network sees in a photo of a bead. Needs no PyTorch."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from weld_core.geometry import Array
from weld_core.onnx_models import open_session

VIEW_PX = 252, 126
"""The width and height at which the network sees a photo, whatever its own shape."""


@dataclass(frozen=True)
class Features:
    """One row for each photo.

    Attributes:
        texture: Statistics of its patches, which tell a good bead from a bad one.
        subject: The mean of its deepest patches, which tells what it shows.
    """

    texture: Array
    subject: Array

    def __getitem__(self, rows: Array) -> "Features":
        return Features(self.texture[rows], self.subject[rows])


def _view(photo: Array) -> Array:
    lying = np.rot90(photo) if photo.shape[0] > photo.shape[1] else photo
    return np.asarray(Image.fromarray(lying).resize(VIEW_PX, Image.Resampling.BICUBIC))


class Extractor:
    """Runs a network from `weld_inspection.photos.backbone` on ``threads`` cores, or on all."""

    def __init__(self, network: bytes, threads: int = 0) -> None:
        self._session = open_session(network, threads)

    def __call__(self, photos: Iterable[Array]) -> Features:
        """The features of RGB photos of any size."""
        rows = (self._session.run(None, {"rgb": _view(photo)}) for photo in photos)
        return Features(*map(np.array, zip(*rows, strict=True)))
