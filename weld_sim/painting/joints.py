"""A joint as stripes along its course: plates, ground bands, bevels, and the root between them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weld_core.geometry import Array
from weld_sim.painting.brush import Brush, over, shaded


class Widths(NamedTuple):
    """A joint's size in pixels, at its root and between its top edges."""

    gap: float
    mouth: float = 0.0


@dataclass(frozen=True)
class Course:
    """Each pixel's distance along a seam and across it, in pixels."""

    along: Array
    across: Array

    @classmethod
    def draw(cls, brush: Brush) -> "Course":
        """A line, an arc or a corner that passes near the middle of the picture."""
        along, across = brush.axes()
        across = across + brush.rng.uniform(-130, 130)
        if brush.chance(0.2):
            radius = brush.between(130, 3000)
            angle = np.arctan2(along, radius - across)
            return cls(radius * angle, radius - np.hypot(along, radius - across))
        if brush.chance(0.05):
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
        if brush.chance(0.35):  # tool marks, or the lamps' reflections, run along it
            stripes = self._out * brush.between(0.1, 1.5)
            gain *= np.exp(brush.between(0.1, 0.7) * brush.noise(stripes, self._along / 100))
        inside = self._within(width, blur * brush.between(0.05, 1))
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
            width, blur = beyond + self._brush.between(5, 120), self._brush.between(1, 20)
            self.face(width, self._brush.between(0.6, 3), blur=blur)


def _butt(brush: Brush, sides: list[_Side]) -> Widths:
    gap = brush.between(0.6, 40)
    for side in sides:
        side.cleaned(gap / 2)
        if brush.chance(0.45):
            side.face(gap / 2 + brush.between(0.7, 2 + gap), brush.between(0.2, 3))
        if brush.chance(0.4):
            side.line(gap / 2 + 0.7, brush.between(0.6, 2 + gap / 8), brush.between(1.5, 5))
    return Widths(gap, gap)


def _groove(brush: Brush, sides: list[_Side]) -> Widths:
    half = brush.between(7, 190)
    gap = min(half * brush.between(0.03, 0.8), 60) * brush.chance(0.8)
    light, lean = brush.between(0.25, 3), float(np.clip(brush.rng.normal(0, 0.25), -0.7, 0.7))
    for side, share in zip(sides, (1 + lean, 1 - lean), strict=True):
        rim = gap / 2 + half * share
        side.cleaned(rim)
        side.face(rim, light * brush.between(0.45, 2.2), slope=brush.rng.normal(0.5, 1))
        if brush.chance(0.4):  # a second bevel, or the other flank's reflection
            inner = gap / 2 + half * share * brush.rng.uniform(0.1, 0.7)
            side.face(inner, light * brush.between(0.25, 2.5), blur=brush.between(1, 2 + half / 5))
        for edge in (rim, gap / 2 + 1):
            if brush.chance(0.35):
                side.line(edge, brush.between(0.7, 1 + half / 15), brush.between(0.3, 5))
    return Widths(max(gap, brush.between(0.4, 3)), 2 * half + gap)


def _fillet(brush: Brush, sides: list[_Side]) -> Widths:
    for side in sides:
        side.cleaned(0)
        side.shadow(brush.between(4, 100), brush.rng.uniform(0.1, 0.7))
    sides[0].picture = sides[0].picture * brush.between(0.3, 1)
    return Widths(brush.between(0.5, 7))


def _lap(brush: Brush, sides: list[_Side]) -> Widths:
    step = brush.between(3, 50)
    sides[0].face(step, brush.between(0.15, 2.5))
    sides[0].line(step, brush.between(0.7, 2), brush.between(1, 4))
    sides[1].shadow(step * brush.between(0.3, 2), brush.rng.uniform(0.1, 0.8))
    return Widths(brush.between(0.6, 1 + step / 6))


SECTIONS: dict[str, Callable[[Brush, list[_Side]], Widths]] = {
    "butt": _butt,
    "v_groove": _groove,
    "fillet": _fillet,
    "lap": _lap,
}
"""Each paints both sides of one kind of joint."""


def _plates(brush: Brush) -> tuple[Array, Array]:
    """Steel for each side. Some is a whole photo, so that a real look does not mean no seam."""
    first = brush.welded() if brush.chance(0.15) else brush.metal(*brush.axes())
    second = first[::-1, ::-1] * brush.between(0.7, 1.4) if brush.chance(0.3) else first
    second = brush.metal(*brush.axes()) * brush.between(0.5, 2) if brush.chance(0.3) else second
    return first, second


def _root(brush: Brush, course: Course, inside: Array, gap: float) -> Array:
    """A wide gap may show a backing bar, a wall or the light behind it."""
    root = brush.metal(course.along, course.across) * brush.between(0.004, 0.35)
    if gap > 3 and brush.chance(0.3):
        behind = brush.room() if brush.chance(0.5) else brush.metal(*brush.axes())
        floor = inside - gap / 2 * brush.rng.uniform(0, 0.5)
        root = over(root, behind * brush.between(0.1, 4), floor)
    return root


def paint_joint(
    brush: Brush, course: Course, kind: str | None, stuff: Array | None = None
) -> tuple[Array, Widths]:
    """A joint in steel or in ``stuff`` that fills the picture. With no kind, it is one plate."""
    plates = _plates(brush) if stuff is None else (stuff, stuff[::-1])
    cut = _cut_metal(brush, course.along, course.across) if stuff is None else stuff
    if kind is None:
        side = _Side(brush, course.along, np.abs(course.across), plates[0], cut)
        side.cleaned(0)
        return side.picture, Widths(0.0)

    # Perspective makes the stripes converge.
    receding = course.across * np.exp(brush.rng.normal(0, 0.0006) * course.along)
    sides = [
        _Side(brush, course.along, sign * receding, plate, cut)
        for sign, plate in zip((1, -1), plates, strict=True)
    ]
    widths = SECTIONS[kind](brush, sides)
    picture = over(sides[1].picture, sides[0].picture, course.across + 0.5)
    half = widths.gap / 2 * np.exp(brush.between(0.03, 0.2) * brush.clouds(7))
    inside = half - np.abs(receding) + brush.between(0.02, 0.1 + widths.gap / 25) * brush.clouds(90)
    cover = np.minimum(inside + 0.5, 2 * half)
    if kind == "v_groove" and brush.chance(0.15):  # a closed root that hardly shows
        cover = np.minimum(cover, 0.6 + 0.4 * brush.clouds(8))
    return over(picture, _root(brush, course, inside, widths.gap), cover), widths
