"""Whole pictures: a joint among things that look like one, and scenes with no joint at all."""

import cv2
import numpy as np

from weld_core.geometry import Array
from weld_sim.labels import CLASSES, PLATE, SIZE_PX, label_width
from weld_sim.materials import Materials
from weld_sim.painting.brush import Brush, U, V, over, shaded
from weld_sim.painting.finishes import marked, no_steel
from weld_sim.painting.joints import Course, Widths, paint_joint
from weld_sim.painting.surroundings import backdrop, glaring, laser_lit, lay, litter
from weld_sim.snapshot import snapshot

_KINDS = {"butt": 0.3, "v_groove": 0.46, "fillet": 0.09, "lap": 0.04, None: 0.11}


def _weld_metal(brush: Brush, picture: Array, course: Course, half: float, off: Array) -> Array:
    """A rippled bead with tinted steel beside it. ``off`` is the distance from its middle."""
    off = off + brush.between(0.02, 0.15) * half * brush.noise(U * (8 / half), V * (8 / half))
    heat = np.exp(-((off / (half * brush.between(1.3, 3))) ** 2))
    picture = over(picture, picture * brush.tint(0.5) * brush.between(0.2, 1.3), heat)
    arcs = (course.along + course.across**2 / half) / (half * brush.between(0.03, 0.25))
    ripples = brush.between(0.1, 0.6) * np.sin(arcs + 2 * brush.clouds(20))
    lit = brush.rng.normal(0, 0.8) * np.clip(course.across / half, -1, 1)
    relief = np.exp(ripples + lit + 0.4 * brush.clouds(int(np.clip(1200 / half, 8, 90))))
    metal = shaded(brush.metal(U, V), relief * brush.between(0.4, 2))
    return over(picture, metal, half - off)


def _tacked(brush: Brush, picture: Array, course: Course, widths: Widths) -> Array:
    half = min(widths.gap / 2 + brush.between(3, 6 + widths.gap + widths.mouth / 5), 35)
    along = (course.along - brush.rng.uniform(-220, 220)) / brush.between(1.2, 2.5)
    return _weld_metal(brush, picture, course, half, np.hypot(along, course.across))


def _on_a_bench(
    brush: Brush, picture: Array, course: Course, widths: Widths
) -> tuple[Array, Array]:
    """Plates cut out of the picture, each to its own length, and which pixels they cover."""
    start, stop, left, right = (brush.between(70, 500) for _ in range(4))
    along = course.along + (course.across > 0) * np.float32(brush.rng.normal(0, 3))
    inside = np.minimum(
        np.minimum(along + start, stop - along),
        np.minimum(course.across + left, right - course.across) + widths.mouth / 2,
    )
    return lay(brush, backdrop(brush) * brush.between(0.15, 2), picture, inside), inside > 0


def _work(brush: Brush) -> tuple[Array, Array]:
    course = Course.draw(brush)
    kind = [*_KINDS][brush.rng.choice(len(_KINDS), p=[*_KINDS.values()])]
    picture, widths = paint_joint(brush, course, kind)
    labels, off = np.full(U.shape, PLATE, np.uint8), np.abs(course.across)
    if brush.chance(0.08):
        half = max(widths.mouth, widths.gap) * brush.rng.uniform(0.45, 0.7) + brush.between(5, 30)
        picture = _weld_metal(brush, picture, course, half, off)
    elif kind is not None:
        labels[off < label_width(*widths) / 2] = CLASSES.index(kind)
        if brush.chance(0.3):
            picture = _tacked(brush, picture, course, widths)
    picture = marked(brush, picture)
    if brush.chance(0.45):
        picture, covered = _on_a_bench(brush, picture, course, widths)
        labels[~covered] = 0
    count = int(brush.rng.integers(1, 5)) * brush.chance(0.35)
    picture, hidden = litter(brush, picture, count, labels > PLATE)
    labels[hidden] = 0
    if brush.chance(0.05):
        picture = laser_lit(brush, picture, np.minimum(off, widths.mouth / 2))
    return picture, labels


def _no_work(brush: Brush) -> Array:
    """Anything but steel, often with a crack or a fold that has a joint's very shape."""
    picture = backdrop(brush)
    if brush.chance(0.25):
        kind = str(brush.rng.choice(["butt", "fillet", "lap"]))
        picture, _ = paint_joint(brush, Course.draw(brush), kind, no_steel(brush))
    return litter(brush, picture, int(brush.rng.integers(8)), np.zeros(U.shape, bool))[0]


def _tilted(brush: Brush, picture: Array, labels: Array) -> tuple[Array, Array]:
    """With stripes that converge, and edges that are not quite straight."""
    lean = brush.rng.normal(0, 0.0003, 2).astype(np.float32)
    nearness = (1 + lean[0] * U + lean[1] * V) / (1 + np.abs(lean).sum() * SIZE_PX / 2)
    u, v = (axis * nearness + (SIZE_PX - 1) / 2 + 0.3 * brush.clouds(30) for axis in (U, V))
    return (
        cv2.remap(picture, u, v, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE),
        cv2.remap(labels, u, v, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE),
    )


def painted_image(seed: int, materials: Materials) -> tuple[Array, Array]:
    """An RGB painting and its indices into `CLASSES`."""
    brush = Brush(np.random.default_rng([seed, 0xA27]), materials)
    labels = np.zeros(U.shape, np.uint8)
    if brush.chance(0.13):
        picture = _no_work(brush)
    elif brush.chance(0.08):
        picture, labels = brush.welded(), labels + PLATE
    else:
        picture, labels = _work(brush)
    if brush.chance(0.35):
        picture = glaring(brush, picture)
    if brush.chance(0.3):
        picture, labels = _tilted(brush, picture, labels)
    return snapshot(brush.rng, picture + 1e-4, np.abs(brush.clouds(2))), labels
