"""Everything that rays can hit: table, part, tack welds, clamps and clutter."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from weld_core.curves import arclength, interpolate, resample, stations
from weld_core.geometry import Array, dot, unit
from weld_sim.meshes import box, disc, tube
from weld_sim.parts import Part
from weld_sim.ranges import CELL, Ranges


class Surface(IntEnum):
    """What a triangle belongs to, and so how it looks."""

    FLOOR = 0
    TABLE = 1
    FIRST_PLATE = 2
    SECOND_PLATE = 3
    WELD = 4
    CLAMP = 5
    CLUTTER = 6


Solid = tuple[Surface, Array]


@dataclass(frozen=True)
class Hits:
    """Where rays end. A ray that hits nothing has a huge distance and the surface -1."""

    distance: Array
    points: Array
    normals: Array
    surface: Array


@dataclass(frozen=True)
class Scene:
    """Solids in ``base_link``, ready for ray casting."""

    solids: tuple[tuple[int, Array], ...]

    @cached_property
    def _embree(self) -> tuple[EmbreeScene, Array, Array]:
        triangles = np.concatenate([mesh for _, mesh in self.solids])
        surface = np.concatenate([np.full(len(mesh), kind) for kind, mesh in self.solids])
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        real = dot(normals, normals) > 0
        scene = EmbreeScene(robust=True)
        TriangleMesh(scene, triangles[real].astype(np.float32))
        # Embree reports a miss as triangle -1, which picks these last rows.
        normals = np.vstack([unit(normals[real]), (0, 0, 1)]).astype(np.float32)
        return scene, normals, np.append(surface[real], -1).astype(np.int8)

    def cast(self, origins: Array, directions: Array) -> Hits:
        """First hits of rays (n, 3), with distances in units of each direction's length."""
        scene, normals, surface = self._embree
        origins, directions = _rays(origins, directions)
        found = scene.run(origins, directions, output=1)
        distance, facing = np.minimum(found["tfar"], 1e3), normals[found["primID"]]
        facing *= -np.sign(dot(facing, directions))[:, None]
        points = origins + distance[:, None] * directions
        return Hits(distance, points, facing, surface[found["primID"]])

    def sees(self, origins: Array, directions: Array) -> Array:
        """Whether each ray leaves the scene without a hit."""
        return self._embree[0].run(*_rays(origins, directions), query="OCCLUDED") < 0

    def with_solids(self, *solids: Solid) -> "Scene":
        """This scene and more."""
        return Scene((*self.solids, *solids))


def _rays(origins: Array, directions: Array) -> list[Array]:
    return [np.ascontiguousarray(a, np.float32) for a in np.broadcast_arrays(origins, directions)]


def bead(path: Array, radius: float) -> Solid:
    """Rippled weld metal along a path, tapering at both ends."""
    path = resample(path, 0.0005)
    s = arclength(path)
    taper = np.sqrt(np.clip(np.minimum(s, s[-1] - s) / radius, 0.02, 1))
    return Surface.WELD, tube(path, radius * taper * (1 + 0.04 * np.sin(s * 3000)), flatten=0.7)


def _table(rng: np.random.Generator, low: Array, high: Array) -> list[Solid]:
    """A table top of bars with slots between them, over a floor."""
    across = rng.integers(2)
    pitch, slot, depth = rng.uniform((0.06, 0.004, 0.008), (0.16, 0.018, 0.02))
    center, size = np.append((low + high)[:2] / 2, high[2] - depth / 2), high - low
    solids = [
        (Surface.FLOOR, box((*center[:2], high[2] - 0.8), (20, 20, 0.01))),
        (Surface.TABLE, box(center - (0, 0, depth), (*size[:2], depth))),
    ]
    size[2] = depth
    for start in np.arange(low[across] - rng.uniform(0, pitch - slot), high[across], pitch):
        first, last = max(start, low[across]), min(start + pitch - slot, high[across])
        center[across], size[across] = (first + last) / 2, last - first
        solids.append((Surface.TABLE, box(center, size)))
    return solids


def _tacks(rng: np.random.Generator, seam: Array, ranges: Ranges) -> list[Solid]:
    s, count = arclength(seam), rng.integers(1, 4)
    solids = []
    for share in (np.arange(count) + rng.uniform(0.25, 0.75, count)) / count:
        along = share * s[-1] + stations(rng.uniform(*ranges.tack_mm) / 1000, 0.001)
        solids.append(bead(interpolate(along, s, seam), rng.uniform(0.0018, 0.003)))
    return solids


def _clamps(rng: np.random.Generator, part: Part) -> list[Solid]:
    """Straps and bolted washers on the plates' flat tops, bolted 50 mm or more from the seam."""
    spots = part.seam[rng.integers(len(part.seam), size=60)] + rng.uniform(-0.1, 0.1, (60, 3))
    spots[:, 2] = part.seam[:, 2].max() + 0.2
    plates = Scene(tuple((Surface.FIRST_PLATE, plate) for plate in part.plates))
    hits = plates.cast(spots, np.array([0, 0, -1]))
    solids: list[Solid] = []
    for foot in hits.points[(hits.surface >= 0) & (hits.normals[:, 2] > 0.95)]:
        outward = (foot - part.seam)[:, :2]
        away = outward[dot(outward, outward).argmin()]
        if np.linalg.norm(away) < 0.05 or len(solids) >= 6:
            continue
        height = rng.uniform(0.003, 0.01)
        if rng.random() < 0.6:
            center = foot + np.append(unit(away) * 0.03, height / 2)
            body = box(center, (0.08, 0.024, height), np.arctan2(away[1], away[0]))
        else:
            body = disc(foot, 0.014, height)
        solids += [(Surface.CLAMP, body), (Surface.CLAMP, disc(foot, 0.008, height + 0.007, 6))]
    return solids


def _clutter(
    rng: np.random.Generator, spot: Array, ranges: Ranges, part: Part | None
) -> list[Solid]:
    """Offcuts, blocks and cables, lying well away from the work."""
    solids = []
    for _ in range(int(rng.uniform(*ranges.clutter))):
        bearing, yaw = rng.uniform(0, 2 * np.pi, 2)
        at = spot + rng.uniform(0.32, 0.42) * np.array([np.cos(bearing), np.sin(bearing), 0])
        if part is not None and np.linalg.norm(part.seam - at, axis=1).min() < 0.1:
            continue
        if rng.random() < 0.3:
            t = np.linspace(-1, 1, 16)[:, None]
            along, side = np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0]])
            path = at + 0.08 * t * along + rng.uniform(0, 0.04) * t**2 * side + (0, 0, 0.002)
            solids.append((Surface.CLUTTER, tube(path, rng.uniform(0.001, 0.004))))
        else:
            size = rng.uniform((0.02, 0.02, 0.003), (0.12, 0.08, 0.02))
            solids.append((Surface.CLUTTER, box(at + (0, 0, size[2] / 2), size, yaw)))
    return solids


def make_scene(
    rng: np.random.Generator,
    part: Part | None,
    table: tuple[Array, Array],
    spot: Array,
    ranges: Ranges = CELL,
) -> Scene:
    """Tack and clamp a part on a table given by two corners. With no part, lay one plain plate."""
    solids = _table(rng, *table) + _clutter(rng, spot, ranges, part)
    if part is None:
        size = np.array([rng.uniform(*ranges.length_mm), 2 * rng.uniform(*ranges.width_mm), 5])
        plate = box(spot + (0, 0, 0.0025), size / 1000, rng.uniform(0, np.pi))
        return Scene((*solids, (Surface.FIRST_PLATE, plate)))
    solids += zip((Surface.FIRST_PLATE, Surface.SECOND_PLATE), part.plates, strict=True)
    solids += [tack for seam in part.seams for tack in _tacks(rng, seam.points, ranges)]
    return Scene((*solids, *(bead(*weld) for weld in part.welds), *_clamps(rng, part)))
