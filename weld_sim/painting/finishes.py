"""Surfaces that are no steel, and the marks that any surface gathers."""

import cv2
import numpy as np

from weld_core.geometry import Array
from weld_sim.labels import SIZE_PX
from weld_sim.painting.brush import Brush, U, over, shaded


def _flat(color: Array) -> Array:
    return cv2.merge([np.full(U.shape, channel, np.float32) for channel in color])


def _wood(brush: Brush) -> Array:
    u, v = brush.axes()
    fine = brush.between(0.2, 1.5)
    rings = np.sin(v * brush.between(0.03, 0.5) + brush.between(0.5, 6) * brush.clouds(3))
    fibres = brush.noise(u * (fine / brush.between(10, 60)), v * fine)
    gain = np.exp(brush.between(0.02, 0.3) * rings + brush.between(0.05, 0.35) * fibres)
    warmth = np.array([1.5, 0.9, 0.45]) ** brush.rng.uniform(0.5, 1.6)
    return shaded(_flat(warmth * brush.tint(0.08)), gain)


def _cloth(brush: Brush) -> Array:
    """Plain, striped or checked."""
    u, v = (axis + brush.between(0.3, 12) * brush.clouds(4) for axis in brush.axes())
    weave = brush.between(0.5, 2.5)
    gain = brush.between(0.02, 0.3) * np.sin(u * weave) * np.sin(v * weave)
    picture = _flat(brush.tint(0.5))
    for axis in (u, v)[: brush.rng.integers(3)]:
        stripes = np.sin(axis * brush.between(0.02, 0.4)) - brush.rng.uniform(0, 0.98)
        other = _flat(brush.tint(0.5) * brush.between(0.1, 3))
        picture = over(picture, other, np.minimum(12 * stripes, 0.8))
    return shaded(picture, np.exp(gain + 0.15 * brush.clouds(int(brush.rng.integers(3, 14)))))


def _print(brush: Brush) -> Array:
    """Packaging, a poster or a screen: patches, rules and lettering."""
    rng = brush.rng

    def ink() -> list[float]:
        return np.clip(90 * brush.tint(0.7) * brush.between(0.05, 2.5), 1, 255).tolist()

    sheet = cv2.convertScaleAbs(_flat(np.array(ink())))
    for _ in range(round(brush.between(2, 60))):
        corner, size, choice = rng.integers(-40, SIZE_PX, 2), brush.between(6, 200), rng.random()
        start, stop = corner.tolist(), (corner + size * rng.random(2)).astype(int).tolist()
        if choice < 0.35:
            cv2.rectangle(sheet, start, stop, ink(), int(rng.choice([-1, -1, 2])))
        elif choice < 0.6:
            cv2.circle(sheet, start, round(size / 2), ink(), int(rng.choice([-1, 3])), cv2.LINE_AA)
        else:
            words = bytes(rng.integers(48, 123, 12).tolist()).decode()
            cv2.putText(sheet, words, start, int(rng.integers(5)), size / 80 + 0.3, ink(), 2)
    u, v = brush.axes()
    return brush.spread(sheet.astype(np.float32) / 90, u, v)


def _stone(brush: Brush) -> Array:
    """Concrete, carpet, marble or gravel."""
    u, v = (axis * brush.between(0.1, 1.5) for axis in brush.axes())
    grains = brush.between(1, 8) * (brush.noise(u, v) - brush.rng.uniform(0, 1.5))
    veins = 1 - brush.between(3, 20) * np.abs(brush.noise(u / 6, v / 6))
    ground, other = (_flat(brush.tint(0.3) * level) for level in (1, brush.between(0.2, 3)))
    mixed = over(ground, other, grains if brush.chance(0.7) else veins)
    return shaded(mixed, np.exp(brush.between(0.02, 0.3) * brush.noise(*brush.axes())))


def coated(brush: Brush) -> Array:
    """Paint, plastic or paper."""
    relief = brush.between(0.005, 0.08) * (brush.noise(*brush.axes()) + brush.clouds(4))
    return shaded(_flat(brush.tint(brush.between(0.03, 0.9))), np.exp(relief))


def no_steel(brush: Brush) -> Array:
    """Any surface of a home or an office."""
    return (_wood, _wood, _cloth, _print, _stone, coated, coated)[brush.rng.integers(7)](brush)


def marked(brush: Brush, picture: Array) -> Array:
    """Scratches, scribed lines, pen and chalk, and spatter."""
    rng, t = brush.rng, np.linspace(-1, 1, 12)[:, None]
    marks = np.full(U.shape, 128, np.uint8)

    def stroke(points: Array, width: float, level: float) -> None:
        line = (16 * points).astype(np.int32)
        cv2.polylines(marks, [line], False, (level,), max(round(width), 1), cv2.LINE_AA, 4)

    for _ in range(round(brush.between(1, 60)) - 1):
        half, sag = rng.normal(0, (brush.between(8, 150), 6), (2, 2)).T
        middle = rng.uniform(0, SIZE_PX, 2)
        stroke(middle + t * half + t**2 * sag, brush.between(0.5, 2.5), rng.uniform(85, 220))
    for _ in range(rng.integers(4) * brush.chance(0.35)):
        scrawl = rng.normal(0, brush.between(2, 12), (14, 2)).cumsum(axis=0).cumsum(axis=0) / 3
        stroke(
            rng.uniform(0, SIZE_PX, 2) + scrawl,
            brush.between(1, 8),
            float(rng.choice([20.0, 240.0])),
        )
    for spot in rng.uniform(0, SIZE_PX, (rng.integers(60) * brush.chance(0.3), 1, 2)):
        stroke(spot + [(0, 0), (1, 1)], brush.between(1, 7), rng.uniform(0, 255))
    return shaded(picture, np.exp((marks - np.float32(128)) / 70))
