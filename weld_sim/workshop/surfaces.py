"""How each piece's faces and cut edges look, from the painter's textures."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from weld_core.geometry import Array, dot, reject, unit
from weld_sim.look import fractal_noise, sample
from weld_sim.painting.brush import Brush, U, V, shaded
from weld_sim.painting.finishes import coated, marked, no_steel
from weld_sim.scene import Hits
from weld_sim.workshop.pieces import Piece, Stock


@dataclass(frozen=True)
class Finish:
    """A surface.

    Attributes:
        albedo: Linear RGB, with about one texel for each pixel of the image.
        roughness: From mirror to matte.
        metallic: The share of the light that it reflects as a metal does.
        relief: The spread of its slopes.
        grain: Texels of relief for each of the albedo's, along u and along v.
    """

    albedo: Array
    roughness: float
    metallic: float
    relief: float
    grain: tuple[float, float]


class Surfaces(NamedTuple):
    """What rays have hit: albedo, roughness, metalness, and smooth and bumped normals."""

    albedo: Array
    roughness: Array
    metallic: Array
    normals: Array
    bumped: Array


def _steel(brush: Brush) -> Finish:
    """Mill scale, rust or bright sheet."""
    albedo = marked(brush, brush.metal(*brush.axes())) * brush.between(0.06, 0.55)
    fine = brush.between(0.3, 1.5)
    grain = (fine / (25 if brush.chance(0.3) else 1), fine)
    roughness, metallic = brush.rng.uniform((0.15, 0.3), (0.7, 1))
    return Finish(albedo, roughness, metallic, brush.between(0.005, 0.08), grain)


def _cut(brush: Brush) -> Finish:
    """Milled, ground or flame-cut, with marks along the edge or across it."""
    along, fine, stretch = brush.chance(0.6), brush.between(0.2, 1.5), brush.between(2, 60)
    albedo = brush.metal(*((U, V) if along else (V, U)), streaks=0.8, grey=0.85)
    grain = (fine / stretch, fine) if along else (fine, fine / stretch)
    roughness, metallic = brush.rng.uniform((0.15, 0.6), (0.55, 1))
    albedo = albedo * brush.between(0.25, 0.9)
    return Finish(albedo, roughness, metallic, brush.between(0.02, 0.2), grain)


def _dull(brush: Brush, albedo: Array) -> Finish:
    roughness, level = brush.rng.uniform(0.15, 0.9), brush.between(0.05, 0.7)
    return Finish(albedo * level, roughness, 0.04, brush.between(0.002, 0.03), (1, 1))


def _bench(brush: Brush, steel_chance: float) -> Finish:
    if not brush.chance(steel_chance):
        return _dull(brush, no_steel(brush))
    finish, pitch = _steel(brush), 960 / brush.rng.integers(6, 24)
    holes = cv2.magnitude(U % pitch - pitch / 2, V % pitch - pitch / 2) - pitch / 7
    drilled = shaded(finish.albedo, np.clip(holes, 0.04, 1))
    return replace(finish, albedo=drilled) if brush.chance(0.6) else finish


class Palette:
    """The finishes of one scene. Each is made when a ray first needs it."""

    def __init__(self, brush: Brush, pixel_mm: float, *, shop: bool, band_mm: float) -> None:
        self._brush, self._shop, self._band_mm = brush, shop, band_mm
        self._texel_mm = pixel_mm * brush.between(0.7, 1.6)
        self._primed, self._bright_edges = brush.chance(0.1), brush.chance(0.75)
        self._made: dict[str, Finish] = {}

    def _make(self, name: str) -> Finish:
        brush = self._brush
        if name in ("other steel", "weld") and (self._primed or brush.chance(0.7)):
            first = self.finish("steel")
            relief = 0.15 if name == "weld" else first.relief
            return replace(first, albedo=first.albedo * brush.between(0.85, 1.2), relief=relief)
        if name == "steel" and self._primed:
            return _dull(brush, coated(brush))
        if name == "bench":
            return _bench(brush, 0.5 if self._shop else 0.05)
        if name in ("cut", "band", "weld"):
            return _cut(brush)
        is_steel = name.endswith("steel") or (name == "tool" and brush.chance(0.2 + self._shop / 2))
        return _steel(brush) if is_steel else _dull(brush, no_steel(brush))

    def finish(self, name: Stock | str) -> Finish:
        """That of a stock, of a ``cut`` edge or of a ground ``band``."""
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def _names(self, piece: Piece, points: Array, normals: Array) -> dict[str, Array]:
        """Which of a piece's hits have which finish."""
        if not piece.stock.endswith("steel") or self._primed:
            return {piece.stock: np.ones(len(points), bool)}
        facing = np.abs(normals @ piece.axis.astype(np.float32))
        cut = (facing < 0.98 if piece.form == "plate" else facing > 0.15) & self._bright_edges
        ragged = sample(fractal_noise(), *(points[:, :2].T / self._texel_mm))[:, 1]
        band = ~cut & (np.abs(points[:, 1]) < self._band_mm * (1 + 0.1 * ragged))
        return {"cut": cut, "band": band, piece.stock: ~cut & ~band}

    def at(self, pieces: list[Piece], hits: Hits) -> Surfaces:
        """Look up every hit."""
        normals, count = hits.normals.copy(), len(hits.normals)
        roughness, metallic = np.ones((2, count), np.float32)
        found = Surfaces(np.zeros_like(normals), roughness, metallic, normals, normals.copy())
        for number, piece in enumerate(pieces):
            on = np.flatnonzero(hits.surface == number)
            if not len(on):
                continue
            normals[on], uv = _unwrapped(piece, hits.points[on], normals[on])
            uv = uv / self._texel_mm + 173 * number + 240
            for name, flags in self._names(piece, hits.points[on], normals[on]).items():
                if flags.any():
                    _fill(found, on[flags], self.finish(name), uv[flags])
        return found._replace(albedo=np.minimum(found.albedo, 0.9), bumped=unit(found.bumped))


def _unwrapped(piece: Piece, points: Array, normals: Array) -> tuple[Array, Array]:
    """Smooth normals, and places on the surface with u along the joint."""
    axis = piece.axis.astype(np.float32)
    if piece.form != "round":
        x, y, z = points.T
        flat, end = np.abs(normals[:, 2]) > 0.15, np.abs(normals[:, 0]) > 0.8
        return normals, np.column_stack([np.where(end, y, x), np.where(flat & ~end, y + z / 2, z)])
    local = points - piece.origin.astype(np.float32)
    spokes, axial = reject(local, axis), normals @ axis
    radius, outward = np.sqrt(dot(spokes, spokes)), unit(spokes + 1e-6)
    smooth = unit(axial[:, None] * axis + dot(normals, outward)[:, None] * outward + 1e-9)
    around = np.arctan2(outward[:, 0], outward[:, 1] + outward[:, 2]) * radius.max()
    return smooth, np.column_stack([around, local @ axis + radius / 2])


def _fill(found: Surfaces, on: Array, finish: Finish, uv: Array) -> None:
    u, v = uv.T
    bumps = sample(fractal_noise(), u * finish.grain[0], v * finish.grain[1])
    found.albedo[on] = sample(finish.albedo, u, v, border=cv2.BORDER_REFLECT)
    found.roughness[on] = finish.roughness * (1 + 0.08 * bumps[:, 3])
    found.metallic[on] = finish.metallic
    found.bumped[on] = found.normals[on] + np.float32(finish.relief) * bumps[:, :3]
