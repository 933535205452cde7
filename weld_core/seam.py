"""Seams in the image and in space."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from weld_core.curves import arclength, chain, interpolate, stations
from weld_core.errors import BadInput
from weld_core.files import read_json, reading
from weld_core.geometry import Array, apply, rotate, unit
from weld_core.mask import UNKNOWN


@dataclass(frozen=True)
class Centerline:
    """A seam in an image.

    Attributes:
        pixels: Ordered (u, v), about a pixel apart. A loop repeats its first point.
        corners: Indices of the sharp corners. A loop that has any starts on one.
        kind: The joint's class.
        confidence: The mean seam probability along it, bridged gaps included.
    """

    pixels: Array
    corners: tuple[int, ...]
    kind: str
    confidence: float

    @property
    def closed(self) -> bool:
        """Whether this is a loop."""
        return bool(np.array_equal(self.pixels[0], self.pixels[-1]))


@dataclass(frozen=True)
class Seam:
    """A seam in space.

    Attributes:
        points: Ordered joint centres (n, 3) in metres. A loop repeats its first point.
        normals: Unit vectors from the joint toward the torch.
        kind: The joint's class.
    """

    points: Array
    normals: Array
    kind: str = UNKNOWN

    @property
    def closed(self) -> bool:
        """Whether this is a loop."""
        return bool(np.linalg.norm(self.points[0] - self.points[-1]) < 1e-6)

    @property
    def length(self) -> float:
        """Metres from end to end."""
        return float(arclength(self.points)[-1])

    @classmethod
    def through(cls, legs: list["Seam"]) -> "Seam":
        """One seam from legs that share their end points."""
        points, normals = chain([leg.points for leg in legs]), chain([leg.normals for leg in legs])
        return cls(points, normals, legs[0].kind)

    def transformed(self, target_from_source: Array) -> "Seam":
        """The same seam in another frame."""
        points = apply(target_from_source, self.points)
        return Seam(points, rotate(target_from_source, self.normals), self.kind)

    def take(self, indices: Array | slice) -> "Seam":
        """Some of the points, in any order."""
        return Seam(self.points[indices], self.normals[indices], self.kind)

    def reversed(self) -> "Seam":
        """From its other end."""
        return self.take(slice(None, None, -1))

    def _at(self, distance: Array) -> "Seam":
        s = arclength(self.points)
        points, normals = (interpolate(distance, s, each) for each in (self.points, self.normals))
        return Seam(points, unit(normals), self.kind)

    def between(self, first: float, last: float) -> "Seam":
        """The stretch between two distances from the start. On a loop it may pass the start."""
        if self.closed and (first < -1e-9 or last > self.length + 1e-9):
            start, twice = first % self.length, Seam.through([self, self])
            return twice.between(start, start + min(last - first, self.length))
        s = arclength(self.points)
        return self._at(np.array([first, *s[(s > first + 1e-4) & (s < last - 1e-4)], last]))

    def resampled(self, step: float) -> "Seam":
        """With evenly spaced points."""
        return self._at(stations(self.length, step))

    def starting_at(self, index: int) -> "Seam":
        """A loop, begun at another of its points."""
        return self.take((np.arange(len(self.points)) + index) % (len(self.points) - 1))


_Vectors = Annotated[list[tuple[FiniteFloat, FiniteFloat, FiniteFloat]], Field(min_length=2)]


class _SeamFile(BaseModel):
    points_m: _Vectors
    normals: _Vectors


def _seam(path: Path, entry: _SeamFile) -> Seam:
    points, normals = np.array(entry.points_m), np.array(entry.normals)
    if len(points) != len(normals):
        raise BadInput(f"{path}: {len(points)} points but {len(normals)} normals; give one each")
    lengths = np.linalg.norm(normals, axis=1)
    worst = np.abs(lengths - 1).argmax()
    if abs(lengths[worst] - 1) > 0.02:
        raise BadInput(f"{path}: normals.{worst} has length {lengths[worst]:.3g}, not 1")
    if np.abs(points).max() > 10:
        raise BadInput(f"{path}: points_m reaches {np.abs(points).max():g}; is it in millimetres?")
    seam = Seam(points, unit(normals)).take(np.append(True, np.diff(arclength(points)) > 1e-7))
    if seam.length < 0.005:
        raise BadInput(f"{path}: the seam is {1000 * seam.length:.1f} mm long; the least is 5 mm")
    return seam


def read_seams(path: Path) -> list[Seam]:
    """A JSON object with ``points_m`` and ``normals`` in ``base_link``, or a list of them."""
    content = read_json(path, object)
    with reading(path):
        entries = content if isinstance(content, list) and content else [content]
        return [_seam(path, _SeamFile.model_validate(entry)) for entry in entries]
