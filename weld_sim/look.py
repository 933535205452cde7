"""How a scene looks: its materials, the marks on its plates, and its lights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from weld_core.geometry import Array, dot, unit
from weld_sim.parts import Part
from weld_sim.ranges import CELL, Ranges
from weld_sim.scene import Surface

MARKS_PX = 1400
MARKS_PX_PER_M = 2500


def sample(texture: Array, u: Array, v: Array, *, border: int = cv2.BORDER_WRAP) -> Array:
    """Bilinear look-up of flat coordinate arrays, in texels: (n, channels)."""
    rows = len(u) // 1024 + 1  # OpenCV wants maps with sides under 32768
    maps = [np.resize(np.asarray(c, np.float32), (rows, 1024)) for c in (u, v)]
    found = cv2.remap(texture, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=border)
    return found.reshape(rows * 1024, -1)[: len(u)]


@cache
def fractal_noise() -> Array:
    """Four channels of tiling fractal noise with unit variance."""
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(512), np.fft.fftfreq(512)))
    white = np.fft.rfft2(np.random.default_rng(0).normal(size=(4, 512, 512)))
    falloff = (frequency + 0.01) ** -np.array([1.5, 1.1, 1.3, 2.0])[:, None, None]
    noise = np.fft.irfft2(white * falloff).transpose(1, 2, 0)
    return np.ascontiguousarray(noise / noise.std(axis=(0, 1)), np.float32)


@dataclass(frozen=True)
class Material:
    """A metal or paint with stains, grain and rust, in linear RGB.

    ``coarse`` and ``fine`` map (u, v, 1) in metres to texels of the noise or the photo.
    """

    color: Array
    roughness: float
    metallic: float
    stains: float
    grain: float
    rust_above: float
    coarse: Array
    fine: Array
    photo: Array | None = None

    def at(self, uv: Array) -> tuple[Array, Array, Array, Array]:
        """Albedo (n, 3), roughness (n,), metalness (n,) and surface slope (n, 2)."""
        coarse_uv, fine_uv = (uv @ m[:2] + m[2] for m in (self.coarse, self.fine))
        coarse, fine = sample(fractal_noise(), *coarse_uv.T), sample(fractal_noise(), *fine_uv.T)
        shade = np.exp(self.stains * coarse[:, 0] + self.grain * fine[:, 1])
        albedo = self.color * shade[:, None]
        if self.photo is not None:
            albedo *= sample(self.photo, *(2 * coarse_uv.T), border=cv2.BORDER_REFLECT)
        rust = np.clip(2 * (coarse[:, 2] + 0.5 * fine[:, 2] - self.rust_above), 0, 1)
        albedo += rust[:, None] * (np.array([0.16, 0.065, 0.03], np.float32) - albedo)
        roughness = self.roughness * np.exp(0.15 * coarse[:, 1]) + 0.4 * rust
        slope = 0.12 * self.grain * fine[:, 1:3] + 0.004 * coarse[:, [3, 0]]
        return albedo, roughness, self.metallic * (1 - rust), slope


@dataclass(frozen=True)
class Light:
    """A point lamp; ``color`` is what it delivers at the work."""

    position: Array
    color: Array


@dataclass(frozen=True)
class Look:
    """Everything that decides a scene's appearance, apart from its shape.

    Attributes:
        materials: One for each `Surface`.
        marks: Premultiplied RGBA seen from above, centred on ``spot``: scratches, ink, grinding.
        spot: The middle of the work.
        lights: The lamps.
        panorama: The hall's radiance, in longitude and latitude, with mean 1.
        ambient: The strength of the panorama.
    """

    materials: tuple[Material, ...]
    marks: Array
    spot: Array
    lights: tuple[Light, ...]
    panorama: Array
    ambient: float


def _texel_map(rng: np.random.Generator, per_metre: float, stretch: float = 1.0) -> Array:
    angle = rng.uniform(0, np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    scaled = turn * (per_metre, per_metre / stretch)
    return np.vstack([scaled, rng.uniform(0, 512, 2)]).astype(np.float32)


def _steel(rng: np.random.Generator, photos: Sequence[Array]) -> Material:
    """Anything from dark mill scale to brushed stainless."""
    warmth = rng.normal(0.03, 0.07) * np.array([1, 0, -1])
    return Material(
        color=(np.exp(rng.uniform(np.log(0.1), np.log(0.65)) + warmth)).astype(np.float32),
        roughness=rng.uniform(0.15, 0.55),
        metallic=rng.uniform(0.5, 0.95),
        stains=rng.uniform(0.02, 0.25),
        grain=rng.uniform(0.02, 0.25),
        rust_above=float(rng.choice([9.0, rng.uniform(0.0, 2.5)])),
        coarse=_texel_map(rng, rng.uniform(400, 2500), float(rng.choice([1, 1, 3]))),
        fine=_texel_map(rng, rng.uniform(1500, 7000), float(rng.choice([1, 25]))),
        photo=photos[rng.choice(len(photos))] if photos and rng.random() < 0.4 else None,
    )


def _paint(rng: np.random.Generator, photos: Sequence[Array]) -> Material:
    color = (rng.uniform(0.05, 0.7) * rng.uniform(0.2, 1, 3)).astype(np.float32)
    return replace(_steel(rng, photos), color=color, metallic=0.05, rust_above=9.0)


def _materials(rng: np.random.Generator, photos: Sequence[Array]) -> tuple[Material, ...]:
    plate = _steel(rng, photos)
    twin = replace(plate, coarse=_texel_map(rng, 1000), color=plate.color * rng.uniform(0.8, 1.2))
    chosen = {
        Surface.FLOOR: _paint(rng, photos),
        Surface.TABLE: (_steel if rng.random() < 0.7 else _paint)(rng, photos),
        Surface.FIRST_PLATE: plate,
        Surface.SECOND_PLATE: twin if rng.random() < 0.7 else _steel(rng, photos),
        Surface.WELD: replace(_steel(rng, ()), grain=0.5),
        Surface.CLAMP: (_steel if rng.random() < 0.7 else _paint)(rng, ()),
        Surface.CLUTTER: (_steel if rng.random() < 0.3 else _paint)(rng, photos),
    }
    return tuple(chosen[surface] for surface in Surface)


def _marks(rng: np.random.Generator, part: Part | None, spot: Array, ranges: Ranges) -> Array:
    marks = np.zeros((MARKS_PX, MARKS_PX, 4), np.uint8)

    def stroke(xy: Array, width_mm: float, grey: float, alpha: float) -> None:
        texels = ((xy - spot[:2]) * MARKS_PX_PER_M + MARKS_PX / 2) * 16
        rgba = (*[255 * grey * alpha] * 3, 255 * alpha)
        width = max(round(width_mm * MARKS_PX_PER_M / 1000), 1)
        cv2.polylines(marks, [texels.astype(np.int32)], False, rgba, width, cv2.LINE_AA, 4)

    if part is not None and rng.random() < 0.4:  # ground clean beside the joint
        band, grey = rng.uniform(*ranges.ground_band_mm), rng.uniform(0.2, 0.8)
        stroke(part.seam[:, :2], band, grey, rng.uniform(0.5, 0.9))
        for offset in rng.uniform(-band, band, (12, 2)) / 2800:
            stroke(part.seam[:, :2] + offset, 0.4, grey * rng.uniform(0.6, 1.2), 0.8)
    t = np.linspace(-1, 1, 12)[:, None]
    for _ in range(rng.integers(5, 50)):  # scratches
        middle, half, sag = rng.normal(0, (0.1, 0.03, 0.003), (2, 3)).T
        line = spot[:2] + middle + t * half + t**2 * sag
        stroke(
            line, rng.uniform(0.2, 0.8), float(rng.choice([0.03, 0.9, 0.9])), rng.uniform(0.1, 0.6)
        )
    for _ in range(rng.integers(0, 4)):  # chalk and marker pen
        scrawl = spot[:2] + rng.normal(0, 0.08, 2) + rng.normal(0, 0.005, (8, 2)).cumsum(axis=0)
        stroke(scrawl, rng.uniform(0.8, 2), float(rng.choice([0.02, 0.9])), rng.uniform(0.5, 0.9))
    return marks


def hall(rng: np.random.Generator) -> Array:
    """A panorama with patchy walls and rows of ceiling lamps."""
    panorama: Array = cv2.resize(rng.lognormal(0, 0.7, (6, 12, 1)).astype(np.float32), (128, 64))
    for u, v in rng.integers((0, 2), (120, 24), (rng.integers(2, 9), 2)):
        panorama[v : v + 2, u : u + rng.integers(2, 16)] += rng.uniform(4, 20)
    return (panorama[..., None] * rng.uniform(0.85, 1.15, 3)).astype(np.float32)


def _lights(
    rng: np.random.Generator, part: Part | None, spot: Array, eye: Array, ranges: Ranges
) -> tuple[Light, ...]:
    def lamp(position: Array, power: float) -> Light:
        tint = np.exp(rng.normal(0, 0.1) * np.array([1, 0, -1]))
        return Light(position.astype(np.float32), (power * tint).astype(np.float32))

    positions = spot + rng.uniform((-1.5, -1.5, 0.8), (1.5, 1.5, 2.5), (2, 3))
    lights = [lamp(position, rng.uniform(0.3, 2)) for position in positions]
    if rng.random() < ranges.glare_chance:  # a lamp whose mirror image lies on the seam
        target = spot if part is None else part.seam[rng.integers(len(part.seam))]
        to_eye, up = unit(eye - target), np.array([0.0, 0.0, 1.0])
        mirrored = 2 * dot(to_eye, up) * up - to_eye
        lights.append(lamp(target + rng.uniform(0.4, 1.5) * mirrored, rng.uniform(0.5, 3)))
    return tuple(lights)


def make_look(
    rng: np.random.Generator,
    part: Part | None,
    spot: Array,
    eye: Array,
    ranges: Ranges = CELL,
    *,
    photos: Sequence[Array] = (),
    panoramas: Sequence[Array] = (),
) -> Look:
    """Draw a look for a camera at ``eye``, from procedural textures and any real ones given."""
    panorama = hall(rng)
    if panoramas and rng.random() < 0.6:
        panorama = np.roll(panoramas[rng.choice(len(panoramas))], rng.integers(128), axis=1)
    return Look(
        _materials(rng, photos),
        _marks(rng, part, spot, ranges),
        spot,
        _lights(rng, part, spot, eye, ranges),
        panorama / panorama.mean(),
        rng.uniform(0.15, 0.8),
    )
