"""A labelled photograph of random work, or of a bench that has none."""

import cv2
import numpy as np

from weld_core.camera import CameraModel, pixel_rays
from weld_core.curves import arclength
from weld_core.geometry import Array, dot, pose_from_axes, rotate, unit
from weld_sim.labels import PLATE, SIZE_PX, draw_stripe, label_width, seen_stretches
from weld_sim.look import hall
from weld_sim.materials import Materials
from weld_sim.painting.brush import Brush
from weld_sim.scene import Scene
from weld_sim.snapshot import snapshot
from weld_sim.workshop.fabrications import make_work
from weld_sim.workshop.furniture import bench, clamp, clutter
from weld_sim.workshop.lighting import Lights, radiance
from weld_sim.workshop.pieces import Joint, Piece, Work, Z, weld_metal
from weld_sim.workshop.surfaces import Palette

_TRACED_PX = 560
"""More than the image has, to smooth its edges."""


def _scene(pieces: list[Piece]) -> Scene:
    return Scene(tuple(enumerate(piece.triangles for piece in pieces)))


def _aim(brush: Brush, work: Work, size: float) -> tuple[Array, Array, float]:
    """A spot to look at, the unit vector from there to the camera, and the view's width."""
    rng, span = brush.rng, size * brush.between(0.7, 3.2)
    target, normal, slant = np.append(rng.normal(0, size / 4, 2), 5), Z, 0.6
    if work.joints:
        joint = work.joints[rng.integers(len(work.joints))]
        station = rng.choice(
            np.flatnonzero(joint.normals[:, 2] > 0.7 * joint.normals[:, 2].max() - 0.1)
        )
        target, normal = joint.points[station], joint.normals[station]
        slant = 0.5 if joint.kind == "fillet" else brush.between(0.08, 0.5)
        if brush.chance(0.55 if joint.kind == "v_groove" else 0.25):
            span = min(span, brush.between(max(1.6 * joint.mouth, 22), max(12 * joint.mouth, 120)))
        if joint.mouth:  # or nothing of it would show
            span = min(span, 1.5 * SIZE_PX * joint.mouth)
    while True:
        back = unit(normal + rng.normal(0, slant, 3) * (1.5, 1, 1))
        if back[2] > 0.25 and dot(back, normal) > 0.5:
            return target, back, span


def _lights(brush: Brush, target: Array, back: Array, distance: float) -> Lights:
    rng, halls = brush.rng, brush.materials.halls
    panorama = halls[rng.integers(len(halls))] if halls and brush.chance(0.75) else hall(rng)
    panorama = np.roll(np.minimum(panorama, 40), rng.integers(panorama.shape[1]), axis=1)
    # The lamp is mirrored in level steel, or is on the camera, or is anywhere.
    toward = (back * (-1, -1, 1), back, unit(rng.normal(0, 1, 3) * (1, 1, 0) + Z))[rng.integers(3)]
    position = target + distance * brush.between(1, 6) * (toward + rng.normal(0, 0.12, 3))
    panorama = panorama / np.array(cv2.mean(panorama)[:3], np.float32) ** 0.7
    color = brush.tint(0.1) * brush.between(0.08, 5) * cv2.mean(panorama)[1]
    return Lights(panorama, position.astype(np.float32), color, brush.between(0.02, 0.35))


def _tacks(brush: Brush, joint: Joint) -> list[Piece]:
    s, radius = arclength(joint.points), joint.gap / 2 + brush.between(1.3, 3.5)
    half = radius * brush.between(1.2, 3)
    places = [np.abs(s - at) < half for at in s[-1] * brush.rng.random(brush.rng.integers(4))]
    return [
        weld_metal(brush.rng, joint.points[on], joint.normals[on], radius)
        for on in places
        if on.sum() > 2
    ]


def _bead(brush: Brush, joint: Joint) -> Piece:
    radius = 0.55 * joint.mouth + brush.between(2.5, 6)
    lift = 0.55 * joint.mouth * (joint.kind == "v_groove") + 0.15 * radius
    return weld_metal(brush.rng, joint.points + lift * joint.normals, joint.normals, radius)


def _clamps(brush: Brush, work: Work, size: float) -> list[Piece]:
    seams = np.concatenate([joint.points for joint in work.joints])
    above = np.column_stack([brush.rng.uniform(-size, size, (4, 2)), np.full(4, 900)])
    hits, pieces = _scene(work.pieces).cast(above, -Z), []
    for foot in hits.points[(hits.surface >= 0) & (hits.normals[:, 2] > 0.99)]:
        away = (foot - seams)[dot(foot - seams, foot - seams).argmin()]
        if np.hypot(*away[:2]) > 25:
            pieces += clamp(brush, foot, away)
    return pieces


def _draw_joints(
    labels: Array, joints: list[Joint], scene: Scene, camera: CameraModel, view: Array
) -> None:
    eye = view[:3, 3]
    for joint in joints:
        lifted = joint.points + (0.3 + joint.gap / 2 + 0.1 * joint.mouth) * joint.normals
        unhidden = scene.cast(eye, lifted - eye).distance > 1
        unhidden &= dot(unit(eye - lifted), joint.normals) > 0.15
        for pixels, per_mm in seen_stretches(joint.points, unhidden, camera, view):
            width = label_width(joint.gap * per_mm, joint.mouth * per_mm)
            draw_stripe(labels, pixels, width, joint.kind)


def _camera(side: int, focal: float) -> CameraModel:
    """``focal`` is in image widths."""
    return CameraModel(side, side, focal * side, focal * side, (side - 1) / 2, (side - 1) / 2)


def _rays(brush: Brush, focal: float, view: Array) -> Array:
    """They waver a little, so that no edge is perfectly straight."""
    rays: Array = pixel_rays(_camera(_TRACED_PX, focal)).astype(np.float32)
    cells = int(brush.rng.integers(40, 250))
    waver = brush.rng.standard_normal((cells, cells, 2), np.float32) * brush.between(0.08, 0.6)
    rays[..., :2] += np.asarray(cv2.resize(waver, rays.shape[:2]), np.float32) / (
        focal * _TRACED_PX
    )
    return unit(rotate(view.astype(np.float32), rays.reshape(-1, 3)))


def workshop_image(seed: int, materials: Materials) -> tuple[Array, Array]:
    """An RGB image and its indices into `labels.CLASSES`."""
    brush = Brush(np.random.default_rng([seed, 0x5A0]), materials)
    work = make_work(brush) if brush.chance(0.87) else Work([], [])
    corners = [np.abs(piece.triangles).max(axis=(0, 1))[:2] for piece in work.pieces]
    clear = np.max([(0, 0), *corners], axis=0)
    size = float(clear.max()) or 250.0
    count = brush.rng.integers(12) * brush.chance(0.6) if work.pieces else brush.rng.integers(3, 14)
    pieces = [
        *work.pieces,
        *bench(brush, 1.3 * size),
        *clutter(brush, int(count), 0.4 * size, clear),
    ]
    if work.joints and brush.chance(0.3):
        pieces += _clamps(brush, work, size)
    welded = [joint for joint in work.joints if brush.chance(0.07)]
    joints = [joint for joint in work.joints if not any(joint is other for other in welded)]
    pieces += [_bead(brush, joint) for joint in welded]
    tacks = [tack for joint in joints for tack in _tacks(brush, joint)] * brush.chance(0.5)

    target, back, span = _aim(brush, work, size)
    focal = brush.between(0.85, 3.5)
    eye, up = target + focal * span * back, -Z if brush.chance(0.5) else brush.rng.normal(size=3)
    gaze = target + brush.rng.normal(0, 0.13 * span, 3) - eye
    view = pose_from_axes(eye, gaze, np.cross(up, gaze) + 1e-6)
    band = brush.between(6, 30) + max((joint.mouth / 2 for joint in work.joints), default=0)
    palette = Palette(
        brush, span / SIZE_PX, shop=bool(work.pieces), band_mm=band * brush.chance(0.25)
    )

    scene, rays = _scene(pieces + tacks), _rays(brush, focal, view)
    hits = scene.cast(eye, focal * span * rays)
    albedos = np.array([cv2.mean(palette.finish(p.stock).albedo)[:3] for p in pieces + tacks])
    lights = _lights(brush, target, back, focal * span)
    light = radiance(
        scene,
        lights,
        albedos.clip(max=0.9).astype(np.float32),
        rays,
        hits,
        palette.at(pieces + tacks, hits),
    )

    def shrunk(traced: Array, interpolation: int = cv2.INTER_AREA) -> Array:
        square = traced.reshape(_TRACED_PX, _TRACED_PX, -1)
        return cv2.resize(square, (SIZE_PX, SIZE_PX), interpolation=interpolation)

    is_work = [piece.stock in ("steel", "other steel", "weld") for piece in pieces + tacks]
    labels = shrunk(
        PLATE * np.array([*is_work, False], np.uint8)[hits.surface], cv2.INTER_NEAREST_EXACT
    )
    _draw_joints(labels, joints, _scene(pieces), _camera(SIZE_PX, focal), view)
    unsharp = 4 * np.abs(1 / shrunk(hits.distance) - 1)
    return snapshot(brush.rng, shrunk(light), unsharp), labels
