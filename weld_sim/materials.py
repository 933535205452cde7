"""Real textures, lights and scenes that training images borrow from."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from weld_core.errors import BadInput
from weld_core.geometry import Array
from weld_core.image_files import decode, list_photos, read_photo

GAMMA = 2.2
_BARE_SHARE = 0.3
"""A photo of a bead has it near the middle, so this much at the top and bottom is bare steel."""


def linear(photo: Array) -> Array:
    """An 8-bit photo in linear light, from 0 to 1."""
    return cv2.LUT(photo, np.linspace(0, 1, 256, dtype=np.float32) ** GAMMA)


@dataclass(frozen=True)
class Materials:
    """Pictures in linear RGB, each with mean 1. Any of the lists may be empty.

    Attributes:
        textures: Surfaces, under even light.
        halls: Light panoramas of workshops, in longitude and latitude.
        steel: Photos of steel with no open seam.
    """

    textures: tuple[Array, ...] = ()
    halls: tuple[Array, ...] = ()
    steel: tuple[Array, ...] = ()

    @classmethod
    def load(cls, materials: Path | None, negatives: Path | None) -> "Materials":
        """Read one folder's ``*albedo*`` and ``*.hdr`` files, and all photos in the other."""
        textures, halls, steel = [], [], []
        if materials is not None:
            albedos = [path for path in list_photos(materials) if "albedo" in path.name]
            textures = [linear(read_photo(path)) for path in albedos]
            panoramas = sorted(materials.glob("*.hdr"))
            halls = [decode(path, cv2.IMREAD_UNCHANGED)[..., ::-1] for path in panoramas]
            if not textures and not halls:
                raise BadInput(f"{materials} has no *albedo* texture and no *.hdr panorama")
        if negatives is not None:
            steel = [linear(read_photo(path)) for path in list_photos(negatives)]
            if not steel:
                raise BadInput(f"{negatives} has no photos")
        return cls(*(tuple(map(_normalised, group)) for group in (textures, halls, steel)))

    def surface(self, rng: np.random.Generator) -> Array | None:
        """A texture, or the bare steel of a photo; None if there is neither."""
        if self.steel and (not self.textures or rng.random() < 0.7):
            photo = self.steel[rng.integers(len(self.steel))]
            rows = max(round(_BARE_SHARE * len(photo)), 1)
            return _normalised(photo[:rows] if rng.random() < 0.5 else photo[-rows:])
        return self.textures[rng.integers(len(self.textures))] if self.textures else None


def _normalised(picture: Array) -> Array:
    return np.ascontiguousarray(picture / np.float32(np.mean(cv2.mean(picture)[:3]) + 1e-6))
