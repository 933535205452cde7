"""The solids that a workshop's scene is made of, and the joints between them."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from weld_core.curves import arclength, resample, tangents
from weld_core.geometry import Array, unit
from weld_sim.meshes import box, loft

X, Y, Z = np.eye(3)
Stock = Literal["steel", "other steel", "weld", "bench", "floor", "tool", "thing", "other thing"]


@dataclass(frozen=True)
class Piece:
    """A solid.

    Attributes:
        triangles: Its surface.
        stock: What it is made of.
        form: A plate's faces are square to ``axis``, and those of the others run along it. All
            else is cut edge.
        axis: A unit vector.
        origin: A point on the axis of a round piece.
    """

    triangles: Array
    stock: Stock
    form: Literal["plate", "round", "profile"] = "plate"
    axis: Array = field(default_factory=Z.copy)
    origin: Array = field(default_factory=lambda: np.zeros(3))


@dataclass(frozen=True)
class Joint:
    """A joint's centre, the unit vectors from there to a torch, and its widths at root and top."""

    kind: str
    points: Array
    normals: Array
    gap: float = 0.0
    mouth: float = 0.0

    @classmethod
    def along(
        cls, kind: str, points: ArrayLike, normals: ArrayLike, gap: float = 0, mouth: float = 0
    ) -> "Joint":
        """From a polyline, and one normal or one for each point."""
        both = np.hstack(np.broadcast_arrays(points, unit(normals)))
        both = resample(both, arclength(both)[-1] / 1500)
        return cls(kind, both[:, :3], unit(both[:, 3:]), gap, mouth)


@dataclass(frozen=True)
class Work:
    """Pieces that are fitted up for welding. Any ground band lies along the plane y = 0."""

    pieces: list[Piece]
    joints: list[Joint]


def slab(low: ArrayLike, high: ArrayLike, stock: Stock) -> Piece:
    """A plate between two corners."""
    size = np.abs(np.subtract(high, low))
    return Piece(box(np.add(low, high) / 2, size), stock, axis=np.eye(3)[size.argmin()])


def circle(radius: float, corners: int = 96) -> Array:
    """A closed, level polyline about the origin."""
    angle = np.linspace(0, 2 * np.pi, corners + 1)
    return radius * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])


def turned(outline: ArrayLike, foot: ArrayLike, stock: Stock, axis: Array = Z) -> Piece:
    """A closed outline in (radius, height), turned about `Y` or `Z`."""
    radius, height = np.transpose(outline)[..., None]
    spokes = circle(1.0, 192)[:, None, [0, 1, 2] if axis[2] else [0, 2, 1]]
    origin = np.asarray(foot, float)
    return Piece(loft(origin + radius * spokes + height * axis), stock, "round", axis, origin)


def weld_metal(rng: np.random.Generator, points: Array, normals: Array, radius: float) -> Piece:
    """A lumpy, rippled bead that tapers at both ends."""
    both = np.hstack([points, normals])
    both = resample(both, max(radius / 6, arclength(both)[-1] / 1000))
    path, up, s = both[:, :3], unit(both[:, 3:]), arclength(both[:, :3])
    taper = np.sqrt(np.clip(np.minimum(s, s[-1] - s) / radius, 0.02, 1))
    lumps = np.interp(s / radius % 200, np.arange(200), rng.normal(0, rng.uniform(0, 0.12), 200))
    ripples = rng.uniform(0, 0.06) * np.sin(s / radius * rng.uniform(5, 14))
    angle = np.linspace(0, 2 * np.pi, 20, endpoint=False)[:, None]
    side = np.cross(tangents(path), up)
    spokes = np.cos(angle) * side[:, None] + rng.uniform(0.4, 0.8) * np.sin(angle) * up[:, None]
    size = radius * taper * (1 + lumps + ripples)
    return Piece(loft(path[:, None] + size[:, None, None] * spokes), "weld")
