"""Outlines and lines that labelling tools save: LabelMe, COCO and YOLO."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt
from skimage.draw import polygon

from weld_core.errors import BadInput
from weld_core.files import read_json, read_text, read_yaml, reading
from weld_core.geometry import Array
from weld_core.mask import LABEL_WIDTH_PX


@dataclass(frozen=True)
class Shape:
    """A polygon or a centerline. Points are (x, y), from 0 to 1 across the photo."""

    label: str
    points: Array
    filled: bool = True

    def draw(self, labels: Array, value: int) -> None:
        """Paint it into an image of class indices."""
        pixels = self.points * labels.shape[::-1] - 0.5
        if self.filled:  # OpenCV's polygons are a pixel too wide, which a thin seam cannot afford
            labels[polygon(pixels[:, 1], pixels[:, 0], labels.shape)] = value
        else:
            line = np.round(16 * pixels).astype(np.int32)
            cv2.polylines(labels, [line], False, (value,), LABEL_WIDTH_PX - 1, cv2.LINE_8, 4)


@dataclass(frozen=True)
class Drawing:
    """A photo's shapes, their file, and the photo's (width, height) if that file gives it."""

    file: Path
    size: tuple[int, int] | None = None
    shapes: list[Shape] = field(default_factory=list)


def class_name(label: str) -> str:
    """A label as we spell it: `` V groove`` is ``v_groove``, and ``_background_`` has no ends."""
    return "_".join(label.lower().replace("-", " ").split()).strip("_")


def read_names(path: Path) -> list[str]:
    """A text file with one class name on each line."""
    return [*filter(None, map(class_name, read_text(path).splitlines()))]


class _LabelMeShape(BaseModel):
    label: str
    points: Annotated[list[tuple[FiniteFloat, FiniteFloat]], Field(min_length=2)]
    shape_type: Literal["polygon", "rectangle", "linestrip", "line"] = "polygon"


class _LabelMe(BaseModel):
    shapes: list[_LabelMeShape]
    width: PositiveInt = Field(alias="imageWidth")
    height: PositiveInt = Field(alias="imageHeight")

    def drawing(self, file: Path) -> Drawing:
        drawing = Drawing(file, (self.width, self.height))
        for shape in self.shapes:
            points = np.array(shape.points) / (self.width, self.height)
            if shape.shape_type == "rectangle":
                (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
                points = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
            filled = not shape.shape_type.startswith("line")
            drawing.shapes.append(Shape(class_name(shape.label), points, filled))
        return drawing


class _CocoImage(BaseModel):
    id: int
    file_name: str
    width: PositiveInt
    height: PositiveInt


class _CocoCategory(BaseModel):
    id: int
    name: str


class _CocoAnnotation(BaseModel):
    image_id: int
    category_id: int
    segmentation: list[list[FiniteFloat]] | dict[str, Any] = []


class _Coco(BaseModel):
    images: list[_CocoImage]
    categories: list[_CocoCategory]
    annotations: list[_CocoAnnotation]

    def drawings(self, file: Path, photos: Sequence[Path]) -> Iterator[tuple[Path, Drawing]]:
        names = {category.id: class_name(category.name) for category in self.categories}
        drawings = {image.id: Drawing(file, (image.width, image.height)) for image in self.images}
        for number, each in enumerate(self.annotations):
            if each.image_id not in drawings or each.category_id not in names:
                raise ValueError(f"annotation {number} names an image or category that is missing")
            if isinstance(each.segmentation, dict) or not each.segmentation:
                raise ValueError(f"annotation {number} has no polygon; export polygons, or masks")
            drawing = drawings[each.image_id]
            for outline in each.segmentation:
                points = _corners(outline, f"annotation {number}") / drawing.size
                drawing.shapes.append(Shape(names[each.category_id], points))
        by_name: dict[str, list[Path]] = {}
        for photo in photos:
            by_name.setdefault(photo.name, []).append(photo)
        for image in self.images:
            path = PureWindowsPath(image.file_name)  # which takes both kinds of slash
            found = by_name.get(path.name, [])
            found = [photo for photo in found if photo.match(path.as_posix())] or found
            found = [photo for photo in found if photo.is_relative_to(file.parent)] or found
            if len(found) != 1:
                raise ValueError(f"the folder has {len(found)} photos named {image.file_name}")
            yield found[0], drawings[image.id]


def _corners(values: Sequence[float], place: str) -> Array:
    if len(values) < 6 or len(values) % 2:
        raise ValueError(f"{place} is no polygon; a box cannot show where a seam runs")
    return np.reshape(values, (-1, 2))


def json_drawings(files: Sequence[Path], photos: Sequence[Path]) -> dict[Path, Drawing]:
    """The photos that COCO files list, and those that have a LabelMe file of the same name."""
    beside = {photo.with_suffix(""): photo for photo in photos}
    drawings = {}
    for file in files:
        with reading(file):
            content = read_json(file, object)
            if isinstance(content, dict) and "shapes" in content:
                if (photo := beside.get(file.with_suffix(""))) is None:
                    raise ValueError("there is no photo of the same name beside it")
                drawings[photo] = _LabelMe.model_validate(content).drawing(file)
            elif isinstance(content, dict) and "annotations" in content:
                drawings |= dict(_Coco.model_validate(content).drawings(file, photos))
    return drawings


class _YoloData(BaseModel):
    names: list[str] | dict[int, str]


def _yolo_names(folder: Path) -> dict[int, str]:
    for file in sorted(folder.glob("data*.y*ml")):
        names = read_yaml(file, _YoloData).names
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {number: class_name(name) for number, name in numbered}
    for file in sorted(folder.rglob("classes.txt")):
        return dict(enumerate(read_names(file)))
    raise BadInput(f"{folder} has YOLO labels, but no data.yaml or classes.txt that names them")


def yolo_drawings(folder: Path, files: dict[Path, Path | None]) -> dict[Path, Drawing]:
    """Photos' YOLO polygons. As is usual there, a photo with no file shows nothing."""
    names = _yolo_names(folder)
    drawings = {photo: Drawing(file or photo) for photo, file in files.items()}
    for photo, file in files.items():
        with reading(drawings[photo].file):
            lines = [] if file is None else read_text(file).splitlines()
            for number, words in enumerate(map(str.split, lines), 1):
                if not words:
                    continue
                points = _corners([*map(float, words[1:])], f"line {number}")
                if int(words[0]) not in names:
                    raise ValueError(f"line {number} has class {words[0]}, which has no name")
                if not (np.abs(points - 0.5) < 0.55).all():
                    raise ValueError(f"line {number} has coordinates outside 0 to 1")
                drawings[photo].shapes.append(Shape(names[int(words[0])], points))
    return drawings
