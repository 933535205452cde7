"""A joint as stripes along its course: plates, ground bands, bevels, and the root between them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weld_core.geometry import Array
from weld_sim.painting.brush import Brush, over, shaded


@dataclass(frozen=True)
class Course:
    """Each pixel's distance along a seam and across it, in pixels."""

    along: Array
    across: Array

    @classmethod
    def draw(cls, brush: Brush) -> "Course":
        """A line, an arc or a corner that passes near the middle of the picture."""
        along, across = brush.axes()
        across = across + brush.rng.uniform(-60, 60)
        if brush.chance(0.2):
            radius = brush.between(70, 1500)
            angle = np.arctan2(along, radius - across)
            return cls(radius * angle, radius - np.hypot(along, radius - across))
        if brush.chance(0.08):
            turn = complex(np.exp(1j * brush.rng.uniform(0.6, 1.7)))
            return cls(along, np.minimum(across, turn.real * across + turn.imag * along))
        return cls(along, across)


def _cut_metal(brush: Brush, along: Array, across: Array) -> Array:
    """Machining leaves its marks along an edge, and a flame or a grinder across it."""
    grain = (along, across) if brush.chance(0.6) else (across, along)
    return brush.metal(*grain, streaks=0.8, grey=0.8)


class _Side:
    """One plate of a joint, painted from the outside in. ``cut`` is its edges' usual finish."""

    def __init__(self, brush: Brush, along: Array, out: Array, plate: Array, cut: Array) -> None:
        self._brush, self._along, self._out, self._cut = brush, along, out, cut
        self.picture = plate

    def _within(self, width: float, ragged: float) -> Array:
        """Pixels inward from an edge that wavers by ``ragged``."""
        step = self._along * self._brush.between(0.1, 1)
        return width - self._out + ragged * self._brush.noise(step, 0 * step)

    def face(self, width: float, brightness: float, *, blur: float = 1, slope: float = 0) -> None:
        """A machined, ground or flame-cut face. ``slope`` darkens it toward the root."""
        brush = self._brush
        finish = self._cut if brush.chance(0.7) else _cut_metal(brush, self._along, self._out)
        finish = self.picture if brush.chance(0.2) else finish
        gain = brightness * np.exp(slope * (np.clip(self._out / width, 0, 1) - 0.5))
        inside = self._within(width, blur * brush.between(0.05, 0.8))
        self.picture = over(self.picture, shaded(finish, gain), inside / blur + 0.5)

    def line(self, at: float, width: float, brightness: float) -> None:
        """A glint or a dark line that comes and goes along an edge."""
        brush = self._brush
        cover = np.clip(0.5 + width / 2 - np.abs(self._within(at, 0.2)), 0, min(width, 1))
        cover *= np.clip(0.8 + brush.rng.uniform(0, 0.7) * brush.clouds(9), 0, 1)
        self.picture = shaded(self.picture, 1 + cover * (brightness - 1))

    def shadow(self, reach: float, depth: float) -> None:
        """Less light near the root."""
        self.picture = shaded(self.picture, 1 - depth * np.exp(-np.abs(self._out) / reach))

    def cleaned(self, beyond: float) -> None:
        """Often, a band that was ground bright before welding."""
        if self._brush.chance(0.35):
            width, blur = beyond + self._brush.between(5, 60), self._brush.between(1, 12)
            self.face(width, self._brush.between(0.6, 3), blur=blur)


def _butt(brush: Brush, sides: list[_Side]) -> float:
    gap = brush.between(0.6, 16)
    for side in sides:
        side.cleaned(gap / 2)
        if brush.chance(0.4):
            side.face(gap / 2 + brush.between(0.7, 2 + gap), brush.between(0.2, 3))
        if brush.chance(0.4):
            side.line(gap / 2 + 0.7, brush.between(0.6, 2), brush.between(1.5, 5))
    return gap


def _groove(brush: Brush, sides: list[_Side]) -> float:
    half = brush.between(6, 85)
    gap = half * brush.between(0.04, 0.7) * brush.chance(0.85)
    light, lean = brush.between(0.25, 2.5), brush.rng.uniform(-0.45, 0.45)
    for side, share in zip(sides, (1 + lean, 1 - lean), strict=True):
        rim = gap / 2 + half * share
        side.cleaned(rim)
        side.face(rim, light * brush.between(0.5, 2), slope=brush.rng.normal(0.6, 1))
        if brush.chance(0.4):  # a second bevel, or the other flank's reflection
            inner = gap / 2 + half * share * brush.rng.uniform(0.1, 0.7)
            side.face(inner, light * brush.between(0.25, 2.5), blur=brush.between(1, 2 + half / 5))
        for edge in (rim, gap / 2 + 1):
            if brush.chance(0.35):
                side.line(edge, brush.between(0.7, 1 + half / 15), brush.between(0.3, 5))
    return max(gap, brush.between(0.4, 2))


def _fillet(brush: Brush, sides: list[_Side]) -> float:
    for side in sides:
        side.cleaned(0)
        side.shadow(brush.between(4, 60), brush.rng.uniform(0.1, 0.7))
    sides[0].picture = sides[0].picture * brush.between(0.3, 1)
    return brush.between(0.5, 5)


def _lap(brush: Brush, sides: list[_Side]) -> float:
    step = brush.between(3, 30)
    sides[0].face(step, brush.between(0.15, 2.5))
    sides[0].line(step, brush.between(0.7, 2), brush.between(1, 4))
    sides[1].shadow(step * brush.between(0.3, 2), brush.rng.uniform(0.1, 0.8))
    return brush.between(0.6, 1 + step / 6)


SECTIONS: dict[str, Callable[[Brush, list[_Side]], float]] = {
    "butt": _butt,
    "v_groove": _groove,
    "fillet": _fillet,
    "lap": _lap,
}
"""Each paints both sides of one kind of joint, and returns the width of the gap."""


def paint_joint(brush: Brush, course: Course, kind: str | None) -> tuple[Array, float]:
    """Steel that fills the picture, and the joint's gap. With no kind, it is a single plate."""
    first = brush.welded() if brush.chance(0.05) else brush.metal(*brush.axes())
    cut = _cut_metal(brush, course.along, course.across)
    if kind is None:
        side = _Side(brush, course.along, np.abs(course.across), first, cut)
        side.cleaned(0)
        return side.picture, 0.0

    second = first[::-1, ::-1] * brush.between(0.7, 1.4) if brush.chance(0.3) else first
    second = brush.metal(*brush.axes()) * brush.between(0.5, 2) if brush.chance(0.4) else second
    # Perspective makes the stripes converge.
    receding = course.across * np.exp(brush.rng.normal(0, 0.001) * course.along)
    sides = [
        _Side(brush, course.along, sign * receding, plate, cut)
        for sign, plate in ((1, first), (-1, second))
    ]
    gap = SECTIONS[kind](brush, sides)
    picture = over(sides[1].picture, sides[0].picture, course.across + 0.5)

    # A wide gap may show a backing bar or the light behind it; its walls are still dark.
    root = brush.metal(course.along, course.across) * brush.between(0.005, 0.25)
    half = gap / 2 * np.exp(0.12 * brush.clouds(7))
    if gap > 3 and brush.chance(0.18):
        floor = half * brush.rng.uniform(0.5, 1) - np.abs(receding)
        root = over(root, brush.room() * brush.between(0.15, 3), floor)
    return over(picture, root, np.minimum(half - np.abs(receding) + 0.5, 2 * half)), gap
