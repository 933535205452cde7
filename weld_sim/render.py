"""Colour images of a scene: ray casts, GGX shading, and a camera that blooms and saturates."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.camera import CameraModel, pixel_rays
from weld_core.geometry import Array, apply, dot, rotate, unit
from weld_sim.look import MARKS_PX, MARKS_PX_PER_M, Look, sample
from weld_sim.scene import Hits, Scene, Surface

PLATES = (Surface.FIRST_PLATE, Surface.SECOND_PLATE)
_SUBPIXELS = np.array([(i / 8, (3 * i) % 8 / 8) for i in range(8)]) - 7 / 16
_LIFT_OFF = 2e-5  # keeps a ray from hitting the surface that it leaves


@dataclass(frozen=True)
class Rendering:
    """An image and what lies behind each pixel.

    Attributes:
        color: RGB, uint8.
        exposure: Linear brightness before clipping; 1 is white.
        hits: What the ray through each pixel's centre hit, row by row. Distance is depth.
    """

    color: Array
    exposure: Array
    hits: Hits


def _surfaces(hits: Hits, look: Look) -> tuple[Array, Array, Array, Array]:
    """Albedo, roughness, metalness and bumped normal at each hit."""
    x, y, z = hits.points.T
    flat = np.abs(hits.normals[:, 2]) > 0.3
    along_wall = x * hits.normals[:, 1] - y * hits.normals[:, 0]
    uv = np.column_stack([np.where(flat, x, along_wall), np.where(flat, y, z)])
    albedo, normals = np.zeros_like(hits.points), hits.normals.copy()
    roughness, metallic = np.ones_like(x), np.zeros_like(x)
    for surface, material in zip(Surface, look.materials, strict=True):
        on = np.flatnonzero(hits.surface == surface)
        albedo[on], roughness[on], metallic[on], slope = material.at(uv[on])
        normals[on, :2] += slope
    on = np.flatnonzero(flat & np.isin(hits.surface, PLATES))
    u, v = ((uv[on] - look.spot[:2]) * MARKS_PX_PER_M + MARKS_PX / 2).T
    marks = sample(look.marks, u, v, border=cv2.BORDER_CONSTANT) / np.float32(255)
    albedo[on] = albedo[on] * (1 - marks[:, 3:]) + marks[:, :3]
    return np.minimum(albedo, 0.95), roughness, metallic, unit(normals)


def _radiance(scene: Scene, look: Look, hits: Hits, to_eye: Array) -> Array:
    albedo, roughness, metallic, normals = _surfaces(hits, look)
    start = hits.points + _LIFT_OFF * hits.normals
    facing = np.maximum(dot(normals, to_eye), 0.05)
    alpha2 = np.clip(roughness, 0.05, 1) ** 4
    matte, glossy, lit = np.zeros_like(start), np.zeros_like(start), np.zeros_like(facing)
    for light in look.lights:
        to_light = unit(light.position - start)
        seen = scene.sees(start, to_light)
        cosine = np.maximum(dot(normals, to_light), 0) * seen
        peak = dot(normals, unit(to_light + to_eye)) ** 2
        ggx = alpha2 / (np.pi * (peak * (alpha2 - 1) + 1) ** 2)
        matte += (cosine / np.pi)[:, None] * light.color
        glossy += (ggx * cosine / (4 * np.maximum(cosine, 0.2) * facing))[:, None] * light.color
        lit += seen

    mirrored = 2 * facing[:, None] * normals - to_eye
    height, width = look.panorama.shape[:2]
    u = np.arctan2(mirrored[:, 1], mirrored[:, 0]) * (width / (2 * np.pi))
    v = np.arccos(np.clip(mirrored[:, 2], -1, 1)) * ((height - 1) / np.pi)
    sharp, soft = (sample(cv2.GaussianBlur(look.panorama, (0, 0), s), u, v) for s in (1.5, 8))
    hall = sharp + np.clip(2.5 * roughness - 0.3, 0, 1)[:, None] * (soft - sharp)
    # Light that has bounced once is stood in for by how open the surface is to lamps and hall.
    sky, lit = scene.sees(start, mirrored), lit / len(look.lights)
    bounce = look.ambient * (0.06 + 0.3 * lit + 0.25 * scene.sees(start, hits.normals))
    matte += (bounce + 0.4 * look.ambient * sky)[:, None].astype(np.float32)
    glossy += np.where(sky[:, None], look.ambient * hall, 0.6 * bounce[:, None]).astype(np.float32)
    metal = metallic[:, None]
    radiance = albedo * (1 - metal) * matte + (0.04 + metal * (albedo - 0.04)) * glossy
    return np.where(hits.surface[:, None] < 0, np.float32(look.ambient), radiance)


def _needs_more_rays(hits: Hits, camera: CameraModel, fine_pixels: Array) -> Array:
    """Flat indices of pixels on an edge, or near detail that one ray a pixel would miss."""
    signature = hits.surface + hits.normals @ np.array([0.3, 0.5, 0.7], np.float32)
    signature = signature.reshape(camera.height, camera.width)
    edges = cv2.morphologyEx(signature, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0.1
    wanted = edges.astype(np.uint8)
    cv2.polylines(wanted, [np.round(fine_pixels).astype(np.int32)], False, (1,), 4)
    return np.flatnonzero(wanted)


def develop(rng: np.random.Generator, radiance: Array) -> tuple[Array, Array]:
    """Auto exposure, bloom, lens blur, sensor noise and gamma."""
    exposure = radiance * (rng.uniform(0.1, 0.3) / np.percentile(radiance[::4, ::4], 65))
    exposure = exposure.astype(np.float32)
    exposure += 0.25 * cv2.GaussianBlur(np.clip(exposure - 1, 0, 20), (0, 0), 3)
    exposure = cv2.GaussianBlur(exposure, (0, 0), rng.uniform(0.4, 0.8))
    noise = rng.standard_normal(exposure.shape, np.float32) * rng.uniform(0.004, 0.015)
    signal = np.clip(exposure + noise * np.sqrt(exposure + 0.01), 0, 1)
    return (255 * signal ** (1 / 2.2) + 0.5).astype(np.uint8), exposure.mean(axis=2)


def render(
    rng: np.random.Generator,
    scene: Scene,
    look: Look,
    camera: CameraModel,
    base_from_camera: Array,
    fine_detail: Array,
) -> Rendering:
    """Photograph a scene. Pixels along the polyline ``fine_detail`` (n, 3) get eight rays."""

    def trace(rays: Array) -> tuple[Hits, Array]:
        directions = rotate(base_from_camera, rays).astype(np.float32)
        hits = scene.cast(base_from_camera[:3, 3], directions)
        return hits, _radiance(scene, look, hits, -unit(directions))

    rays = pixel_rays(camera).reshape(-1, 3)
    hits, radiance = trace(rays)
    detail = apply(np.linalg.inv(base_from_camera), fine_detail)
    detail = detail[np.abs(detail[:, :2]).max(axis=1) < 1.5 * detail[:, 2]]
    fine_pixels = camera.project(detail) if len(detail) else np.zeros((1, 2))
    pixels = _needs_more_rays(hits, camera, fine_pixels)
    spread = np.column_stack([_SUBPIXELS / (camera.fx, camera.fy), np.zeros(len(_SUBPIXELS))])
    _, samples = trace((rays[pixels, None] + spread).reshape(-1, 3))
    radiance[pixels] = samples.reshape(-1, len(spread), 3).mean(axis=1)
    return Rendering(*develop(rng, radiance.reshape(camera.height, camera.width, 3)), hits)
