"""Light that bounces once, as it does between a groove's flanks and in a fillet's corner.

Each pixel sends one ray to the lamp and one into the room. Neighbours take turns through 16
directions, and then share what they found.
"""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from weld_core.geometry import Array, dot, unit
from weld_sim.look import sample
from weld_sim.scene import Hits, Scene
from weld_sim.workshop.surfaces import Surfaces

_LIFT_OFF_MM = 0.01


@dataclass(frozen=True)
class Lights:
    """A hall's panorama, and a lamp with its position, colour and apparent radius in radians."""

    hall: Array
    position: Array
    color: Array
    spread: float


def _turns(side: int) -> Array:
    """For each pixel, one of 16 unit vectors that cover the sphere evenly."""
    number = np.arange(16) * 7 % 16
    z, angle = (number + 0.5) / 8 - 1, 2.39996 * number
    ring = np.sqrt(1 - z**2)
    tile = np.column_stack([ring * np.cos(angle), ring * np.sin(angle), z]).reshape(4, 4, 3)
    return np.tile(tile.astype(np.float32), (side // 4, side // 4, 1)).reshape(-1, 3)


@numba.njit(cache=True, fastmath=True)
def _shared(values: Array, normals: Array, depth: Array) -> Array:
    """The mean of (side, side, 4) over one turn of the neighbours that lie on the same face."""
    side, result = len(values), np.zeros_like(values)
    for row in range(side):
        for column in range(side):
            total, here = 0.0, normals[row, column]
            for r in range(max(row - 2, 0), min(row + 2, side)):
                for c in range(max(column - 2, 0), min(column + 2, side)):
                    alike = normals[r, c, 0] * here[0] + normals[r, c, 1] * here[1]
                    alike += normals[r, c, 2] * here[2]
                    if alike > 0.9 and abs(depth[r, c] / depth[row, column] - 1) < 0.01:
                        total += 1
                        for channel in range(4):
                            result[row, column, channel] += values[r, c, channel]
            for channel in range(4):
                result[row, column, channel] /= max(total, 1.0)
    return result


def _hall(panorama: Array, directions: Array, blur: float) -> Array:
    height, width = panorama.shape[:2]
    u = np.arctan2(directions[:, 1], directions[:, 0]) * (width / (2 * np.pi))
    v = np.arccos(np.clip(directions[:, 2], -1, 1)) * ((height - 1) / np.pi)
    if blur:
        panorama = cv2.GaussianBlur(
            cv2.resize(panorama, (128, 64), None, 0, 0, cv2.INTER_AREA), (0, 0), blur
        )
    scale = panorama.shape[1] / width
    return sample(panorama, u * scale, v * scale)


def _lamp(lights: Lights, points: Array, surfaces: Surfaces, to_eye: Array) -> Array:
    """What the lamp adds where nothing shades it."""
    to_lamp, normals = unit(lights.position - points), surfaces.bumped
    cosine, facing = np.maximum(dot(normals, to_lamp), 0), np.maximum(dot(normals, to_eye), 0.1)
    alpha2 = (surfaces.roughness**2 + np.float32(lights.spread / 3)) ** 2
    ggx = alpha2 / (dot(normals, unit(to_lamp + to_eye)) ** 2 * (alpha2 - 1) + 1) ** 2
    glossy, metal = ggx * cosine / (4 * np.maximum(cosine, 0.2) * facing), surfaces.metallic
    tinted = (1 - metal) * cosine + metal * glossy
    return (surfaces.albedo * tinted[:, None] + (0.04 * glossy)[:, None]) * lights.color


def _bounced(scene: Scene, lights: Lights, albedos: Array, start: Array, rays: Array) -> Array:
    """The light that arrives along rays, from the hall or from pieces with these mean albedos."""
    light, on = _hall(lights.hall, rays, 3), np.flatnonzero(~scene.sees(start, rays))
    if len(on):
        hits = scene.cast(start[on], rays[on])
        spots, albedo = hits.points + _LIFT_OFF_MM * hits.normals, albedos[hits.surface]
        half = np.full(len(on), 0.5, np.float32)
        plain = Surfaces(albedo, half, half, hits.normals, hits.normals)
        lit = scene.sees(spots, lights.position - spots)[:, None]
        onward = unit(rays[on] - 2 * dot(rays[on], hits.normals)[:, None] * hits.normals)
        open_to = np.where(scene.sees(spots, onward), np.float32(1), np.float32(0.12))[:, None]
        hall = albedo * _hall(lights.hall, onward, 6) * open_to
        light[on] = hall + lit * _lamp(lights, spots, plain, -rays[on])
    return light


def radiance(
    scene: Scene, lights: Lights, albedos: Array, rays: Array, hits: Hits, surfaces: Surfaces
) -> Array:
    """A square image, from the unit ``rays`` through its pixels and what they hit."""
    side = round(len(rays) ** 0.5)
    start, turns, normals = (
        hits.points + _LIFT_OFF_MM * hits.normals,
        _turns(side),
        surfaces.normals,
    )
    mirrored = rays - 2 * dot(rays, normals)[:, None] * normals
    matte = np.clip(surfaces.roughness * (1.6 - surfaces.metallic), 0, 1)[:, None] ** 1.5
    onward = unit(mirrored + matte * (normals - mirrored + 0.95 * turns))
    onward -= 2 * np.minimum(dot(onward, hits.normals), 0)[:, None] * hits.normals
    lit = scene.sees(start, unit(lights.position - start) + np.float32(lights.spread) * turns)
    found = np.column_stack([_bounced(scene, lights, albedos, start, onward), lit])
    guides = normals.reshape(side, side, 3), hits.distance.reshape(side, side)
    found = _shared(found.astype(np.float32).reshape(side, side, 4), *guides)
    found = cv2.blur(found, (2, 2), anchor=(0, 0)).reshape(-1, 4)
    sparkle = np.exp(3 * dot(surfaces.bumped - normals, unit(lights.position - start)))[:, None]
    result = (surfaces.albedo + 0.02) * found[:, :3] * sparkle
    result += found[:, 3:] * _lamp(lights, hits.points, surfaces, -rays)
    if (missed := hits.surface < 0).any():
        result[missed] = _hall(lights.hall, rays[missed], 0)
    return result.astype(np.float32).reshape(side, side, 3)
