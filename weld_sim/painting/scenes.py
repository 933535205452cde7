"""Whole pictures: a joint among things that look like one, and scenes with no joint at all."""

import cv2
import numpy as np

from weld_core.geometry import Array
from weld_core.mask import LABEL_WIDTH_PX
from weld_sim.materials import Materials
from weld_sim.painting.brush import SIZE_PX, Brush, U, V, over, shaded
from weld_sim.painting.joints import Course, paint_joint
from weld_sim.render import develop
from weld_sim.training_images import CLASSES

_KINDS = {"butt": 0.3, "v_groove": 0.42, "fillet": 0.11, "lap": 0.05, None: 0.12}
_WIDEST_LABEL_PX = 20


def _lay(brush: Brush, picture: Array, thing: Array, inside: Array) -> Array:
    """Put down a thing with a side face and a shadow. ``inside`` is the distance from its edge."""
    height = brush.between(1.5, 12)
    cover = np.clip(inside + 0.5, 0, 1)

    def shifted(reach: float) -> Array:
        shift = np.column_stack([np.eye(2), brush.rng.normal(0, reach, 2)])
        return cv2.warpAffine(cover, shift, cover.shape, borderMode=cv2.BORDER_REPLICATE)

    shadow = cv2.blur(shifted(height), (round(brush.between(1, 3 * height)),) * 2)
    picture = shaded(picture, 1 - brush.rng.uniform(0.2, 0.9) * shadow)
    picture = over(picture, thing * brush.between(0.15, 1.6), shifted(height / 2))
    return over(picture, thing, cover)


def _shape(brush: Brush) -> Array:
    """The distance inward from the edge of a block, a disc, a ring or a cable."""
    u, v = (axis + brush.rng.uniform(-130, 130) for axis in brush.axes())
    size, choice = brush.between(8, 70), brush.rng.random()
    if choice < 0.55:
        return np.minimum(size * brush.between(1, 6) - np.abs(u), size - np.abs(v))
    if choice < 0.75:
        inside = size - np.hypot(u * brush.between(0.5, 1), v)
        return inside if brush.chance(0.5) else np.minimum(inside, brush.between(2, 15) - inside)
    return brush.between(1.5, 9) - np.abs(v + brush.rng.normal(0, 0.002) * u * u)


def _litter(brush: Brush, picture: Array, count: int, keep_clear: Array) -> tuple[Array, Array]:
    """Clamps, tools and cables that leave ``keep_clear`` mostly free, and the pixels they hide."""
    hidden = np.zeros(U.shape, bool)
    for _ in range(count):
        inside = _shape(brush)
        if (inside[keep_clear] > 0).sum() <= 0.15 * keep_clear.sum():
            thing = brush.room() if brush.chance(0.2) else brush.metal(*brush.axes())
            thing = thing * (brush.tint(brush.between(0.05, 1)) * brush.between(0.08, 2.5))
            picture, hidden = _lay(brush, picture, thing, inside), hidden | (inside > 0)
    return picture, hidden


def _backdrop(brush: Brush) -> Array:
    """A room, a bench of boards or tiles, or a table with slots or holes."""
    if brush.chance(0.5):
        return brush.room()
    u, v = brush.axes()
    pitch, width = brush.between(25, 160), brush.between(0.5, 8)
    across, along = (
        np.abs(axis % pitch - pitch / 2) for axis in (v + pitch * brush.rng.random(), u)
    )
    patterns = (across, np.minimum(across, along), np.hypot(across, along) - 4, across + pitch)
    cut = np.clip(width - patterns[brush.rng.integers(4)], 0, 1)
    top = brush.metal(u, v, streaks=0.6) * brush.tint(brush.between(0.2, 1))
    return shaded(top, 1 + cut * (brush.between(0.05, 2) - 1))


def _marked(brush: Brush, picture: Array) -> Array:
    """Scratches, scribed lines, pen and chalk, and spatter."""
    rng, t = brush.rng, np.linspace(-1, 1, 12)[:, None]
    marks = np.full(U.shape, 128, np.uint8)

    def stroke(points: Array, width: float, level: float) -> None:
        line = (16 * points).astype(np.int32)
        cv2.polylines(marks, [line], False, (level,), max(round(width), 1), cv2.LINE_AA, 4)

    for _ in range(round(brush.between(1, 30)) - 1):
        half, sag = rng.normal(0, (brush.between(8, 90), 4), (2, 2)).T
        middle = rng.uniform(0, SIZE_PX, 2)
        stroke(middle + t * half + t**2 * sag, brush.between(0.5, 2), rng.uniform(85, 230))
    for _ in range(rng.integers(4) * brush.chance(0.4)):
        scrawl = rng.normal(0, brush.between(2, 9), (14, 2)).cumsum(axis=0).cumsum(axis=0) / 3
        stroke(rng.uniform(0, SIZE_PX, 2) + scrawl, brush.between(1, 6), rng.choice([20.0, 240.0]))
    for spot in rng.uniform(0, SIZE_PX, (rng.integers(40) * brush.chance(0.3), 1, 2)):
        stroke(spot + [(0, 0), (1, 1)], brush.between(1, 5), rng.uniform(0, 255))
    return shaded(picture, np.exp((marks - np.float32(128)) / 70))


def _tacked(brush: Brush, picture: Array, course: Course, gap: float) -> Array:
    half = gap / 2 + brush.between(2, 5 + gap)
    along = (course.along - brush.rng.uniform(-120, 120)) / brush.between(1.2, 3)
    radius = np.hypot(along, course.across) + 0.08 * half * brush.noise(U, V)
    scorched = shaded(picture, 1 - brush.rng.uniform(0, 0.7) * np.exp(-((radius / half / 2) ** 2)))
    relief = np.exp(0.5 * brush.clouds(40)) * brush.between(0.4, 2)
    return over(scorched, shaded(brush.metal(U, V), relief), half - radius)


def _glaring(brush: Brush, picture: Array) -> Array:
    """A lamp's reflection: a spot or, on pipe and brushed steel, a bar. The grain breaks it up."""
    u, v = (axis + brush.rng.uniform(-80, 80) for axis in brush.axes())
    width = brush.between(10, 70)
    spot = np.exp(-((u / (width * brush.between(1, 10))) ** 2) - (v / width) ** 2)
    sparkle = np.exp(brush.between(0.05, 0.7) * brush.noise(u * brush.between(0.05, 1), v))
    return shaded(picture, 1 + brush.between(2, 25) * spot * sparkle)


def _work(brush: Brush) -> tuple[Array, Array]:
    course = Course.draw(brush)
    kind = [*_KINDS][brush.rng.choice(len(_KINDS), p=[*_KINDS.values()])]
    picture, gap = paint_joint(brush, course, kind)
    if kind is not None and brush.chance(0.35):
        picture = _tacked(brush, picture, course, gap)
    picture = _marked(brush, picture)
    labels = np.full(U.shape, CLASSES.index("plate"), np.uint8)
    if kind is not None:
        width = np.clip(gap, LABEL_WIDTH_PX, _WIDEST_LABEL_PX)
        labels[np.abs(course.across) < width / 2] = CLASSES.index(kind)

    if brush.chance(0.5):
        start, stop, left, right = (brush.between(55, 300) for _ in range(4))
        inside = np.minimum(
            np.minimum(course.along + start, stop - course.along),
            np.minimum(course.across + left + gap, gap + right - course.across),
        )
        picture = _lay(brush, _backdrop(brush) * brush.between(0.15, 2), picture, inside)
        labels[inside < 0] = 0
    count = int(brush.rng.integers(1, 5)) * brush.chance(0.45)
    picture, hidden = _litter(brush, picture, count, labels > 1)
    labels[hidden] = 0
    return picture, labels


def painted_image(seed: int, materials: Materials) -> tuple[Array, Array]:
    """An RGB painting and its indices into `CLASSES`."""
    brush = Brush(np.random.default_rng([seed, 0xA27]), materials)
    labels = np.zeros(U.shape, np.uint8)
    if brush.chance(0.09):
        picture, _ = _litter(brush, _backdrop(brush), int(brush.rng.integers(7)), labels > 0)
    elif brush.chance(0.08):
        picture, labels = brush.welded(), labels + CLASSES.index("plate")
    else:
        picture, labels = _work(brush)
    if brush.chance(0.4):
        picture = _glaring(brush, picture)
    return develop(brush.rng, picture + 1e-4)[0], labels
