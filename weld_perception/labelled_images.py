"""A folder of labelled photos, whichever tool labelled them."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from weld_core.errors import BadInput
from weld_core.files import reading
from weld_core.geometry import Array
from weld_core.image_files import PHOTO_SUFFIXES, read_labels, read_mask, read_photo
from weld_core.mask import KINDS, NOT_JOINTS, UNKNOWN
from weld_perception.annotations import (
    Drawing,
    class_name,
    json_drawings,
    read_names,
    yolo_drawings,
)
from weld_perception.segmenter import working_size

BACKGROUND = NOT_JOINTS[0]
_MOST_HELD_OUT = 100


@dataclass(frozen=True)
class Example:
    """A photo, and its mask file or its shapes."""

    photo: Path
    labels: Path | Drawing


@dataclass(frozen=True)
class LabelledImages:
    """Photos, with labels that index ``classes``.

    Attributes:
        classes: The labels' names.
        seams: Those that mark a seam.
        examples: In an order that is random but depends only on the photos' names.
        unlabelled: How many photos were left out because they have no labels yet.
    """

    classes: tuple[str, ...]
    seams: tuple[str, ...]
    examples: tuple[Example, ...]
    unlabelled: int = 0

    @classmethod
    def open(cls, folder: Path, seams: Collection[str] = ()) -> "LabelledImages":
        """Find the photos and their labels. ``seams`` names the labels that mark a seam."""
        files = _files(folder)
        masks = [file for file in files if "masks" in _parts(file, folder)]
        photos = [f for f in sorted({*files} - {*masks}) if f.suffix.lower() in PHOTO_SUFFIXES]
        labels: dict[Path, Path] | dict[Path, Drawing]
        if masks:
            labels, classes = _masks(folder, photos, masks)
        else:
            labels = _drawings(folder, photos, files)
            names = {shape.label for drawing in labels.values() for shape in drawing.shapes}
            classes = (BACKGROUND, *sorted(names - {BACKGROUND}))
        order = sorted(labels, key=lambda photo: zlib.crc32(photo.stem.encode()))
        examples = tuple(Example(photo, labels[photo]) for photo in order)
        return cls(
            classes,
            _seams(folder, classes, [*map(class_name, seams)]),
            examples,
            len(photos) - len(examples),
        )

    def split(self) -> tuple["LabelledImages", "LabelledImages"]:
        """Photos to train on, and the fifth of them, at most 100, that is held out."""
        if len(self.examples) < 2:
            raise BadInput(
                f"{self.examples[0].photo} is the only labelled photo; label a few dozen"
            )
        held = min(max(len(self.examples) // 5, 1), _MOST_HELD_OUT)
        return (
            replace(self, examples=self.examples[held:]),
            replace(self, examples=self.examples[:held]),
        )

    @property
    def joints(self) -> Array:
        """Which classes are seams."""
        return np.array([name in self.seams for name in self.classes])

    def read(self, example: Example) -> tuple[Array, Array]:
        """The photo and its class indices, at the size at which the network would see them."""
        photo = read_photo(example.photo)
        size, shape = working_size(photo), photo.shape[1::-1]
        if isinstance(example.labels, Path):
            labels = self._indices(example.labels)
            file, labelled_shape = example.labels, labels.shape[::-1]
            labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        else:
            file, labelled_shape = example.labels.file, example.labels.size or shape
            labels = np.zeros(size[::-1], np.uint8)
            for each in sorted(example.labels.shapes, key=lambda each: each.label in self.seams):
                each.draw(labels, self.classes.index(each.label))
        if labelled_shape != shape:
            raise BadInput(
                f"{file} is for {labelled_shape} pixels, but {example.photo} has {shape}"
            )
        return cv2.resize(photo, size, interpolation=cv2.INTER_AREA), labels

    def _indices(self, mask: Path) -> Array:
        if self.classes == (BACKGROUND, UNKNOWN):
            return (read_mask(mask) > 0.5).astype(np.uint8)
        with reading(mask), Image.open(mask) as image:  # OpenCV would give a palette's colours
            values = np.asarray(image) if image.mode in ("P", "L") else read_labels(mask)
        if len(self.classes) == 2:
            values = values > values.max() / 2
        if values.max() >= len(self.classes):
            raise BadInput(
                f"{mask} holds the value {values.max()}, "
                f"but classes.txt has only {len(self.classes)} names"
            )
        return values.astype(np.uint8)


def _parts(file: Path, folder: Path) -> list[str]:
    return [part.lower() for part in file.relative_to(folder).parts]


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    return sorted(
        file
        for file in folder.rglob("*.*")
        if not any(part.startswith(".") for part in _parts(file, folder))
    )


def _partners(
    folder: Path, photos: Sequence[Path], files: Sequence[Path]
) -> dict[Path, Path | None]:
    """Each photo's file, whose path is the same but for its suffix and the usual folder names."""

    def key(file: Path) -> tuple[str, ...]:
        parts = _parts(file.with_suffix(""), folder)
        return tuple(part for part in parts if part not in ("images", "masks", "labels"))

    known = {key(file): file for file in files}
    return {photo: known.get(key(photo)) for photo in photos}


def _masks(
    folder: Path, photos: Sequence[Path], files: Sequence[Path]
) -> tuple[dict[Path, Path], tuple[str, ...]]:
    masks = _partners(folder, photos, [f for f in files if f.suffix.lower() in PHOTO_SUFFIXES])
    if not photos:
        raise BadInput(f"{folder} has masks but no photos; put them in images/")
    if missing := [photo.name for photo, mask in masks.items() if mask is None]:
        raise BadInput(f"{folder / 'masks'} has no mask for {', '.join(missing[:5])}")
    names = folder / "classes.txt"
    classes = tuple(read_names(names)) if names.exists() else (BACKGROUND, UNKNOWN)
    if classes[:1] != (BACKGROUND,):
        raise BadInput(f"{names} must start with '{BACKGROUND}', the name of a mask's value 0")
    return {photo: mask for photo, mask in masks.items() if mask}, classes


def _drawings(folder: Path, photos: Sequence[Path], files: Sequence[Path]) -> dict[Path, Drawing]:
    texts = _partners(folder, photos, [file for file in files if file.suffix.lower() == ".txt"])
    if any(texts.values()):
        return yolo_drawings(folder, texts)
    if drawings := json_drawings([f for f in files if f.suffix.lower() == ".json"], photos):
        return drawings
    raise BadInput(
        f"{folder} has {len(photos)} photos, and no masks/, LabelMe, COCO or YOLO labels"
    )


def _seams(folder: Path, classes: Sequence[str], wanted: Collection[str]) -> tuple[str, ...]:
    """The labels that mark a seam. One that might as well be a clamp is not guessed at."""
    names = [name for name in classes if name not in NOT_JOINTS]
    if missing := [name for name in wanted if name not in names]:
        raise BadInput(f"{folder} has no label {missing[0]}; it has {', '.join(names) or 'none'}")
    if not wanted and len(names) > 1 and not {*names} <= {*KINDS, "seam", "joint"}:
        raise BadInput(f"say with --seams which labels of {folder} are seams: {', '.join(names)}")
    return tuple(wanted or names)
