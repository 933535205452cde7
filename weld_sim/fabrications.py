"""Harder parts: several seams, seams that one view cannot hold, and ends against a wall.

Like the simple parts, they are drawn in millimetres.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from weld_core.curves import resample
from weld_core.geometry import Array, unit
from weld_sim.meshes import box, loft
from weld_sim.parts import (
    PARTS,
    Course,
    Part,
    butt,
    laid,
    leftward,
    make_part,
    straight,
    sweep,
    swept,
)
from weld_sim.ranges import CELL, Ranges

_UP = np.array([0.0, 0.0, 1.0])
_WALL_WELD_MM = 5.0


def _stiffener(rng: np.random.Generator, r: Ranges) -> Part:
    """A web along the middle of a plate, with a fillet on each side."""
    t, half = rng.uniform(*r.thickness_mm), rng.uniform(*r.thickness_mm) / 2 + 1
    foot, top = t + rng.uniform(*r.root_gap_mm), t + rng.uniform(*r.web_mm)
    width, course = half + rng.uniform(*r.width_mm), straight(rng, r)
    base = [(width, 0.0), (width, t), (-width, t), (-width, 0.0)]
    web = [(-half, foot), (-half, top), (half, top), (half, foot)]
    feet = sweep([(-half, t), (half, t)], course).swapaxes(0, 1)
    normals = unit(sweep([(-half - 1, t + 1), (half + 1, t + 1)], course).swapaxes(0, 1) - feet)
    plates = loft(sweep(base, course)), loft(sweep(web, course))
    return Part("fillet", plates, feet.reshape(-1, 3), normals.reshape(-1, 3), (feet.shape[1],))


def _bracket(rng: np.random.Generator, r: Ranges) -> Part:
    """A stiffener that runs into an end plate, which is already welded to its base and its web."""
    part, thickness = _stiffener(rng, r), rng.uniform(*r.thickness_mm) + 2
    _, reach, top = np.concatenate(part.plates).max(axis=(0, 1))
    end, top = max(seam.points[-1, 0] for seam in part.seams), top + rng.uniform(0, 20)
    wall = box((end + thickness / 2, 0, top / 2), (thickness, 2 * reach, top))
    feet, welds = [seam.points[-1] for seam in part.seams], []
    for side, foot in zip((-1, 1), feet, strict=True):
        welds += [[foot, (end, side * reach, foot[2])], [foot, (end + 0.01, foot[1], top - 20)]]
    seams = [seam.between(0, seam.length - _WALL_WELD_MM) for seam in part.seams]
    return Part(
        "fillet",
        (part.plates[0], np.concatenate([part.plates[1], wall])),
        np.vstack([seam.points for seam in seams]),
        np.vstack([seam.normals for seam in seams]),
        (len(seams[0].points),),
        tuple((np.array(ends), _WALL_WELD_MM) for ends in welds),
    )


def _tube(rng: np.random.Generator, r: Ranges, outline: Array) -> Part:
    """A hollow section that stands on a plate. Its outline runs anticlockwise."""
    t, wall = rng.uniform(*r.thickness_mm, 2)
    foot, top = t + rng.uniform(*r.root_gap_mm), t + rng.uniform(*r.tube_height_mm)
    side = 2 * (np.abs(outline).max() + rng.uniform(*r.width_mm))
    walls = sweep([(0.0, foot), (0.0, top), (wall, top), (wall, foot)], Course(outline))
    seam, outward = np.insert(outline, 2, t, axis=1), np.insert(-leftward(outline), 2, 0, axis=1)
    plates = box((0, 0, t / 2), (side, side, t)), loft(walls)
    return Part("fillet", plates, seam, unit(unit(outward) + _UP))


def _round_tube(rng: np.random.Generator, r: Ranges) -> Part:
    angle = np.linspace(0, 2 * np.pi, 241)
    oval = rng.uniform(*r.bow_mm) / 2 * np.cos(2 * angle + rng.uniform(0, 2 * np.pi))
    radius = rng.uniform(*r.radius_mm) + oval
    return _tube(rng, r, radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]))


def _square_tube(rng: np.random.Generator, r: Ranges) -> Part:
    half, corner = rng.uniform(*r.radius_mm), rng.uniform(*r.tube_corner_mm)
    quarter = (half - corner) * (1 + 1j) + corner * np.exp(1j * np.linspace(0, np.pi / 2, 24))
    ring = np.append(np.outer(1j ** np.arange(4), quarter), quarter[0])
    return _tube(rng, r, resample(np.column_stack([ring.real, ring.imag]), 1.0))


def _long_butt(rng: np.random.Generator, r: Ranges) -> Part:
    return swept("butt", butt(rng, r), straight(rng, replace(r, length_mm=r.long_mm)))


FABRICATIONS: dict[str, tuple[Callable[[np.random.Generator, Ranges], Part], float, float]] = {
    "stiffener": (_stiffener, 0, 25),
    "bracket": (_bracket, 0, 25),
    "round_tube": (_round_tube, 0, 180),
    "square_tube": (_square_tube, 0, 180),
    "long_butt": (_long_butt, 90, 5),
}
"""Each with the heading at which it is laid down, and how many degrees it may be off that."""

ALL_PARTS = (*PARTS, *FABRICATIONS)


def any_part(name: str, rng: np.random.Generator, spot: Array, ranges: Ranges = CELL) -> Part:
    """Like `make_part`, for any of `ALL_PARTS`."""
    if name in PARTS:
        return make_part(name, rng, spot, ranges)
    draw, heading, slack = FABRICATIONS[name]
    return laid(draw(rng, ranges), rng, spot, (heading - slack, heading + slack), ranges)
