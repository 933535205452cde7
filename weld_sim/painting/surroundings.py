"""What lies around a joint and is none: benches, tools, glass, and light."""

import cv2
import numpy as np

from weld_core.geometry import Array
from weld_sim.labels import SIZE_PX
from weld_sim.painting.brush import Brush, U, V, over, shaded
from weld_sim.painting.finishes import no_steel


def lay(brush: Brush, picture: Array, thing: Array, inside: Array) -> Array:
    """Put down a thing with a side face and a shadow. ``inside`` is the distance from its edge."""
    height = brush.between(1.5, 25)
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
    u, v = (axis + brush.rng.uniform(-0.5, 0.5) * SIZE_PX for axis in brush.axes())
    size, choice = brush.between(10, 110), brush.rng.random()
    if choice < 0.55:
        return np.minimum(size * brush.between(1, 6) - np.abs(u), size - np.abs(v))
    if choice < 0.75:
        inside = size - cv2.magnitude(u * brush.between(0.5, 1), v)
        return inside if brush.chance(0.5) else np.minimum(inside, brush.between(2, 20) - inside)
    return brush.between(1.5, 12) - np.abs(v + brush.rng.normal(0, 0.0015) * u * u)


def _glass(brush: Brush, picture: Array, inside: Array) -> Array:
    """The picture as a clear thing bends it, with dark and bright lines near the rim."""
    rim = np.exp(-np.abs(inside) / brush.between(2, 12))
    bent = (axis + SIZE_PX / 2 + brush.between(5, 40) * rim * brush.clouds(8) for axis in (U, V))
    behind = cv2.remap(picture, next(bent), next(bent), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    lines = rim * np.sin(inside * brush.between(0.3, 1.5) + 2 * brush.clouds(5))
    return over(picture, shaded(behind, np.exp(brush.between(0.4, 2) * lines)), inside + 0.5)


def litter(brush: Brush, picture: Array, count: int, keep_clear: Array) -> tuple[Array, Array]:
    """Clamps, tools and cables that leave ``keep_clear`` mostly free, and the pixels they hide."""
    hidden = np.zeros(U.shape, bool)
    for _ in range(count):
        inside = _shape(brush)
        if (inside[keep_clear] > 0).sum() > 0.15 * keep_clear.sum():
            continue
        hidden |= inside > 0
        if brush.chance(0.15):
            picture = _glass(brush, picture, inside)
        else:
            thing = no_steel(brush) if brush.chance(0.5) else brush.metal(*brush.axes())
            picture = lay(brush, picture, thing * brush.between(0.08, 2.5), inside)
    return picture, hidden


def bench_top(brush: Brush) -> Array:
    """Boards, tiles, or a table with slots or holes."""
    u, v = brush.axes()
    pitch, width = brush.between(30, 220), brush.between(0.5, 10)
    across, along = (
        np.abs(axis % pitch - pitch / 2) for axis in (v + pitch * brush.rng.random(), u)
    )
    patterns = (across, np.minimum(across, along), cv2.magnitude(across, along) - 4, across + pitch)
    cut = np.clip(width - patterns[brush.rng.integers(4)], 0, 1)
    top = brush.metal(u, v, streaks=0.6) if pitch < 100 and brush.chance(0.5) else no_steel(brush)
    return shaded(top, 1 + cut * (brush.between(0.05, 2) - 1))


def backdrop(brush: Brush) -> Array:
    """A room or a bench."""
    return brush.room() if brush.chance(0.4) else bench_top(brush)


def glaring(brush: Brush, picture: Array) -> Array:
    """A lamp's reflection: a spot or, on pipe and brushed steel, a bar. The grain breaks it up."""
    u, v = (axis + brush.rng.uniform(-150, 150) for axis in brush.axes())
    width = brush.between(15, 130)
    spot = np.exp(-((u / (width * brush.between(1, 10))) ** 2) - (v / width) ** 2)
    sparkle = np.exp(brush.between(0.05, 0.7) * brush.noise(u * brush.between(0.05, 1), v))
    return shaded(picture, 1 + brush.between(2, 25) * spot * sparkle)


def laser_lit(brush: Brush, picture: Array, depth: Array) -> Array:
    """With a line scanner's stripe, which ``depth`` bends."""
    place = brush.axes()[0] + brush.rng.uniform(-150, 150) + brush.rng.normal(0, 0.6) * depth
    stripe = np.exp(-((place / brush.between(1, 5)) ** 2)) * brush.between(2, 30)
    color = np.roll([1, 0.06, 0.06], brush.rng.choice([0, 0, 1, 2])).astype(np.float32)
    return picture + shaded(picture, stripe) * color
