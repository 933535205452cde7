"""Seeded cross-sections of every joint, and of surfaces that have none.

They are drawn in millimetres as x + jz, from left to right, with the torch above.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weld_core.geometry import Array

_FAR = 40.0


@dataclass(frozen=True)
class Section:
    """A surface and the truth about it.

    Attributes:
        outline: A polyline with the steel on its right.
        center: The joint centre; NaN if there is no joint.
        edges: Points that alone tell where the centre is, such as a butt's two top edges.
    """

    outline: Array
    center: complex = complex(np.nan, np.nan)
    edges: tuple[complex, ...] = ()


def _rounded(before: complex, corner: complex, after: complex, radius: float) -> list[complex]:
    """The arc that takes a corner's place."""
    into, out = (corner - before) / abs(corner - before), (after - corner) / abs(after - corner)
    turn = np.angle(out / into)
    spoke = -1j * into * radius * np.sign(turn)
    middle = corner - into * radius * np.tan(abs(turn) / 2) - spoke
    return [*(middle + spoke * np.exp(1j * np.linspace(0, turn, 9)))] if radius else [corner]


def _radii(rng: np.random.Generator) -> Array:
    """For two edges: sharp, or rounded and not quite alike."""
    return (rng.random() < 0.7) * rng.uniform(0.05, 0.4) * rng.uniform(0.7, 1.3, 2)


def _facing(rng: np.random.Generator, edge: list[complex], gap: float, center: float) -> Section:
    """Two plates with one preparation, given from its top edge at z = 0 down to its root."""
    mismatch, backing = rng.uniform(-0.8, 0.8), rng.choice([_FAR, rng.uniform(1.5, 4)])
    floor = edge[-1].imag - backing
    halves = []
    for radius, side in zip(_radii(rng), (-1, 1), strict=True):
        wall = [*edge, complex(0, floor - side * mismatch / 2)]
        half = np.array([_FAR, *_rounded(_FAR, wall[0], wall[1], radius), *wall[1:]])
        half = edge[-1] + (half - edge[-1]) * np.exp(1j * np.radians(rng.uniform(-1.5, 1.5)))
        halves.append(side * (half.real + gap / 2) + 1j * (half.imag + side * mismatch / 2))
    edges = tuple(side * (gap + 1j * mismatch) / 2 + 1j * center for side in (-1, 1))
    return Section(np.concatenate([halves[0], halves[1][::-1]]), 1j * center, edges)


def _butt(rng: np.random.Generator) -> Section:
    return _facing(rng, [0j], 0.2 * 15 ** rng.random(), 0.0)


def _v_groove(rng: np.random.Generator) -> Section:
    depth, half_angle = rng.uniform(2.5, 7), np.radians(rng.uniform(45, 90)) / 2
    gap = (rng.random() < 0.7) * rng.uniform(0, 2)
    return _facing(rng, [complex(depth * np.tan(half_angle)), -1j * depth], gap, -depth)


def _u_groove(rng: np.random.Generator) -> Section:
    radius, bevel = rng.uniform(1.5, 3.5), np.radians(rng.uniform(5, 20))
    depth, land = radius + rng.uniform(1, 3), (rng.random() < 0.5) * rng.uniform(0, 1.5)
    arc = land + 1j * (radius - depth) + radius * np.exp(-1j * np.linspace(bevel, np.pi / 2, 24))
    top = complex(arc[0].real - arc[0].imag * np.tan(bevel))
    section = _facing(rng, [top, *arc, -1j * depth], 0.0, -depth)
    return Section(section.outline, section.center)


def _fillet(rng: np.random.Generator) -> Section:
    base, web = np.exp(1j * np.radians(90 + rng.uniform(40, 50, 2) * (1, -1)))
    foot = web * (rng.random() < 0.5) * rng.uniform(0, 1.5)
    under = [-5 * base, foot - 5 * base, *_rounded(foot - base, foot, foot + web, _radii(rng)[0])]
    return Section(np.array([_FAR * base, *(under if foot else [0j]), _FAR * web]), 0j)


def _lap(rng: np.random.Generator) -> Section:
    top = 1j * rng.uniform(1.2, 5)
    outline = np.array([-_FAR, 0, *_rounded(0j, top, top + 1, _radii(rng)[0]), top + _FAR])
    aslant = np.exp(-1j * np.radians(rng.choice([0, rng.uniform(20, 45)])))
    return Section(outline * aslant, 0j, (top * aslant,))


def _corner(rng: np.random.Generator) -> Section:
    left, right = np.exp(-1j * np.radians(90 + rng.uniform(40, 50, 2) * (1, -1)))
    short = (rng.random() < 0.5) * rng.uniform(0, 1)
    slot = [short * left, short * left - _FAR * 1j, short * right - _FAR * 1j, short * right]
    ridge = slot if short else _rounded(left, 0j, right, 3 * _radii(rng)[0])
    return Section(np.array([_FAR * left, *ridge, _FAR * right]), 0j)


def _plate(rng: np.random.Generator) -> Section:
    x = np.linspace(-_FAR, _FAR, 161)
    return Section(x + 0.5j * x**2 * rng.choice([0, rng.uniform(-1, 1) / 150]))


def _edge(rng: np.random.Generator) -> Section:
    down = -1j * rng.uniform(2, 8)
    return Section(np.array([-_FAR, *_rounded(-1, 0j, down, _radii(rng)[0]), down, down - _FAR]))


def _scratch(rng: np.random.Generator) -> Section:
    half, depth = rng.uniform((0.05, 0.02), (0.3, 0.2))
    return Section(np.array([-_FAR, -half, -1j * depth, half, _FAR]))


SECTIONS: dict[str, Callable[[np.random.Generator], Section]] = {
    "butt": _butt,
    "v_groove": _v_groove,
    "u_groove": _u_groove,
    "fillet": _fillet,
    "lap": _lap,
    "corner": _corner,
    "plate": _plate,
    "edge": _edge,
    "scratch": _scratch,
}
