"""A folder of labelled photos, and augmented crops of them."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from weld_core.errors import BadInput
from weld_core.files import reading
from weld_core.geometry import Array
from weld_core.image_files import list_photos, read_labels, read_photo
from weld_core.mask import NOT_JOINTS, UNKNOWN
from weld_perception.segmenter import working_size


@dataclass(frozen=True)
class Example:
    """The files of one labelled photo."""

    photo: Path
    mask: Path


@dataclass(frozen=True)
class LabelledImages:
    """``images/NAME.*`` with ``masks/NAME.png``.

    A mask holds indices into the lines of ``classes.txt``. Without that file, the brighter half
    of a mask's values is seam.
    """

    classes: tuple[str, ...]
    indexed: bool
    training: tuple[Example, ...]
    held_out: tuple[Example, ...]

    @classmethod
    def open(cls, folder: Path) -> "LabelledImages":
        """Pair the files, and hold a tenth of them, at most 200, out of training."""
        masks = {path.stem: path for path in list_photos(folder / "masks")}
        photos = list_photos(folder / "images")
        if unlabelled := [path.name for path in photos if path.stem not in masks]:
            raise BadInput(f"{folder / 'masks'} has no mask for {', '.join(unlabelled[:5])}")
        if len(photos) < 2:
            raise BadInput(f"{folder / 'images'} has {len(photos)} images; training needs two")
        photos.sort(key=lambda path: zlib.crc32(path.stem.encode()))
        examples = tuple(Example(path, masks[path.stem]) for path in photos)
        held = min(max(len(examples) // 10, 1), 200)

        names, classes = folder / "classes.txt", ("background", UNKNOWN)
        if names.exists():
            with reading(names):
                classes = tuple(names.read_text("utf-8-sig").lower().split())  # type: ignore[assignment]
            if len({name in NOT_JOINTS for name in classes}) < 2:
                raise BadInput(f"{names} must list 'background' and at least one kind of joint")
        return cls(classes, names.exists(), examples[held:], examples[:held])

    @property
    def joints(self) -> Array:
        """Which classes are joints."""
        return np.array([name not in NOT_JOINTS for name in self.classes])

    def read(self, example: Example) -> tuple[Array, Array]:
        """The photo and its class indices, at the size at which the network would see them."""
        photo, labels = read_photo(example.photo), read_labels(example.mask)
        if labels.shape != photo.shape[:2]:
            raise BadInput(f"{example.mask} is not the size of {example.photo}")
        if not self.indexed:
            labels = labels > labels.max() / 2
        if labels.max() >= len(self.classes):
            raise BadInput(
                f"{example.mask} holds the value {labels.max()}, "
                f"but classes.txt has only {len(self.classes)} names"
            )
        size = working_size(photo)
        return (
            cv2.resize(photo, size, interpolation=cv2.INTER_AREA),
            cv2.resize(labels.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT),
        )

    def crop(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        """A random training crop, with labels at half its size as the network gives them."""
        photo, labels = self.read(self.training[rng.integers(len(self.training))])
        turns, flip = int(rng.integers(4)), rng.choice([-1, 1])
        photo, labels = (np.rot90(image, turns)[:, ::flip] for image in (photo, labels))
        # Crops stay inside the photo where they can: mirrored borders would invent seams.
        extent = np.array(labels.shape[::-1])
        span = min(size * np.exp(rng.uniform(-0.2, 0.2)), extent.min())
        corner = rng.uniform(0, extent - span)

        def cut(image: Array, side: int, flags: int) -> Array:
            step = span / side
            image_from_crop = np.column_stack([step * np.eye(2), corner + (step - 1) / 2])
            return cv2.warpAffine(
                np.ascontiguousarray(image),
                image_from_crop,
                (side, side),
                flags=flags | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )

        return (
            _relight(rng, cut(photo, size, cv2.INTER_LINEAR)),
            cut(labels, size // 2, cv2.INTER_NEAREST),
        )


def _relight(rng: np.random.Generator, photo: Array) -> Array:
    """Vary gamma, contrast, colour balance, channel order and noise."""
    gain = np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.04 if rng.random() < 0.9 else 0.6, 3))
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.25))
    curve = np.clip(255 * (levels * gain + rng.normal(0, 0.04)), 0, 255)
    result: Array = cv2.LUT(photo, curve.astype(np.float32)[None])
    if rng.random() < 0.1:
        result = result[..., rng.permutation(3)]
    if rng.random() < 0.25:
        result = result + rng.uniform(0, 6) * rng.standard_normal(result.shape, np.float32)
    return result
