"""The seven parts, each a pair of plates swept along a bowed seam.

A part is drawn in millimetres with its seam along x and its open side toward -y. Cross-sections
are lists of (across, up), with ``across`` growing to the left of the seam.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from weld_core.geometry import Array, apply, dot, pose, rotate, unit
from weld_core.seam import Seam
from weld_sim.meshes import loft
from weld_sim.ranges import CELL, Interval, Ranges

Outline = list[tuple[float, float]]


@dataclass(frozen=True)
class Part:
    """Two plates and the truth about their joint, in metres in ``base_link``.

    Attributes:
        joint: The kind of cross-section.
        plates: One triangle soup for each plate.
        seam: The joint centre, every few millimetres. A loop repeats its first point.
        normals: Unit vectors from the joint toward the torch.
        starts: The rows of those two at which any further seams begin.
        welds: The path and the radius of each bead that is there already.
    """

    joint: str
    plates: tuple[Array, ...]
    seam: Array
    normals: Array
    starts: tuple[int, ...] = ()
    welds: tuple[tuple[Array, float], ...] = ()

    @property
    def seams(self) -> list[Seam]:
        """One by one."""
        pieces = (np.split(rows, self.starts) for rows in (self.seam, self.normals))
        return [Seam(points, up, self.joint) for points, up in zip(*pieces, strict=True)]

    def moved(self, new_from_old: Array, scale: float = 1.0) -> "Part":
        """Scaled, and then moved."""
        move = partial(apply, new_from_old)
        return Part(
            self.joint,
            tuple(move(scale * plate) for plate in self.plates),
            move(scale * self.seam),
            rotate(new_from_old, self.normals),
            self.starts,
            tuple((move(scale * path), scale * radius) for path, radius in self.welds),
        )


@dataclass(frozen=True)
class Section:
    """The outlines of both plates, the joint's centre, and the direction to the torch."""

    right: Outline
    left: Outline
    center: tuple[float, float]
    normal: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True)
class Course:
    """The seam from above, its height, and the far edges of plates that are not plain strips."""

    xy: Array
    lift: Array | float = 0.0
    far_right: Array | None = None
    far_left: Array | None = None


def _facing(edge: Outline, width: float, mismatch: float, center_up: float) -> Section:
    """Two plates with the same edge, the left one higher. Outlines end with their far edge."""
    outline = [*edge, (width, edge[-1][1]), (width, 0.0)]
    return Section(
        right=[(-a, up) for a, up in outline],
        left=[(a, up + mismatch) for a, up in outline],
        center=(0.0, center_up + mismatch / 2),
    )


def butt(rng: np.random.Generator, r: Ranges) -> Section:
    """Square edges with a gap between them."""
    t, half = rng.uniform(*r.thickness_mm), rng.uniform(*r.butt_gap_mm) / 2
    broken = rng.uniform(*r.edge_break_mm)
    edge = [(half, 0.0), (half, t - broken), (half + broken, t)]
    return _facing(edge, rng.uniform(*r.width_mm), rng.uniform(*r.mismatch_mm), t)


def _v_groove(rng: np.random.Generator, r: Ranges) -> Section:
    depth, half = rng.uniform(*r.groove_depth_mm), rng.uniform(*r.root_gap_mm) / 2
    root_face = rng.uniform(1, 2)
    bevel = depth * np.tan(np.radians(rng.uniform(*r.groove_angle_deg)) / 2)
    edge = [(half, 0.0), (half, root_face), (half + bevel, root_face + depth)]
    return _facing(edge, rng.uniform(*r.width_mm), rng.uniform(*r.mismatch_mm), root_face)


def _stacked(t: float, width: float, reach: float, upper: Outline) -> Section:
    """A base plate that runs ``reach`` past the foot of the plate on top of it."""
    base = [(reach, 0.0), (reach, t), (-width, t), (-width, 0.0)]
    return Section(base, upper, center=(0.0, t), normal=(-(0.5**0.5), 0.5**0.5))


def _fillet(rng: np.random.Generator, r: Ranges) -> Section:
    t, web = rng.uniform(*r.thickness_mm, 2)
    foot, top = t + rng.uniform(*r.root_gap_mm), t + rng.uniform(*r.web_mm)
    lean = np.tan(np.radians(rng.uniform(-2, 2)))
    a, b = lean * (foot - t), lean * (top - t)
    upper = [(a, foot), (b, top), (b + web, top), (a + web, foot)]
    return _stacked(t, rng.uniform(*r.width_mm), web + rng.uniform(0, 2), upper)


def _lap(rng: np.random.Generator, r: Ranges) -> Section:
    t, step = rng.uniform(*r.thickness_mm, 2)
    foot, width = t + rng.uniform(*r.mismatch_mm), rng.uniform(*r.width_mm)
    upper = [(0.0, foot), (0.0, foot + step), (width, foot + step), (width, foot)]
    return _stacked(t, rng.uniform(*r.width_mm), rng.uniform(20, 35), upper)


def _corner(rng: np.random.Generator, r: Ranges) -> Section:
    """A mitred outside corner that stands on the table like a roof."""
    t, run, mismatch = (
        rng.uniform(*span) * 0.5**0.5 for span in (r.thickness_mm, r.width_mm, r.mismatch_mm)
    )
    half, ridge = rng.uniform(*r.root_gap_mm) / 2, run + t
    outline = [(half, ridge - half - 2 * t), (half, ridge - half), (run, t), (run - t, 0.0)]
    return Section(
        right=[(-a, up) for a, up in outline],
        left=[(a + mismatch, up + mismatch) for a, up in outline],
        center=(mismatch, ridge + mismatch),
    )


def _bowed_line(rng: np.random.Generator, r: Ranges, length: float) -> Array:
    """Points from (0, 0) to (length, 0), bowed sideways in a lopsided arch."""
    s = np.linspace(0, 1, int(length / 4))
    arch = np.sin(np.pi * s) + rng.uniform(-0.4, 0.4) * np.sin(2 * np.pi * s)
    bow = rng.choice([-1, 1]) * rng.uniform(*r.bow_mm)
    return np.column_stack([s * length, bow * arch / arch.max()])


def straight(rng: np.random.Generator, r: Ranges) -> Course:
    """Nearly so: it is bowed sideways and upward."""
    xy = _bowed_line(rng, r, rng.uniform(*r.length_mm))
    return Course(xy, rng.uniform(*r.lift_mm) * np.sin(np.linspace(0, np.pi, len(xy))))


def _ell(rng: np.random.Generator, r: Ranges) -> Course:
    first, second = (_bowed_line(rng, r, leg) for leg in rng.uniform(*r.leg_mm, 2))
    xy = np.vstack([first, first[-1] + second[1:, ::-1]])
    return Course(xy, far_left=np.tile((0.0, xy[-1, 1]), (len(xy), 1)))


def _round(rng: np.random.Generator, r: Ranges) -> Course:
    angle = np.linspace(0, 2 * np.pi, 241)
    spokes = np.column_stack([np.cos(angle), np.sin(angle)])
    radius = rng.uniform(*r.radius_mm)
    oval = rng.uniform(*r.bow_mm) * np.cos(2 * angle + rng.uniform(0, 2 * np.pi))
    square = spokes / np.abs(spokes).max(axis=1, keepdims=True)
    far = square * (radius + rng.uniform(*r.width_mm))
    return Course(spokes * (radius + oval)[:, None], far_right=far, far_left=0 * spokes)


_Recipe = tuple[
    str,
    Callable[[np.random.Generator, Ranges], Section],
    Callable[[np.random.Generator, Ranges], Course],
]
PARTS: dict[str, _Recipe] = {
    "straight_butt": ("butt", butt, straight),
    "l_butt": ("butt", butt, _ell),
    "round_butt": ("butt", butt, _round),
    "corner": ("corner", _corner, straight),
    "v_groove": ("v_groove", _v_groove, straight),
    "fillet": ("fillet", _fillet, straight),
    "lap": ("lap", _lap, straight),
}


def leftward(xy: Array) -> Array:
    """The step that moves each point one unit to the left of the course, mitred at corners."""
    left = unit(np.diff(xy, axis=0))[:, ::-1] * (-1, 1)
    closed = np.allclose(xy[0], xy[-1])
    before = np.vstack([left[-1 if closed else 0], left])
    after = np.vstack([left, left[0 if closed else -1]])
    return (before + after) / (1 + dot(before, after))[:, None]


def sweep(outline: Outline, course: Course, far: Array | None = None) -> Array:
    """Copies of the outline along the course: (stations, corners, 3)."""
    across, up = np.transpose(outline)
    rings = np.empty((len(course.xy), len(outline), 3))
    rings[..., :2] = course.xy[:, None] + across[:, None] * leftward(course.xy)[:, None]
    rings[..., 2] = up + np.reshape(course.lift, (-1, 1))
    if far is not None:
        rings[:, -2:, :2] = far[:, None]
    return rings


def swept(joint: str, section: Section, course: Course) -> Part:
    """A part as it is drawn."""
    seam = sweep([section.center], course)[:, 0]
    normals = unit(sweep([tuple(np.add(section.center, section.normal))], course)[:, 0] - seam)
    plates = (
        loft(sweep(section.right, course, course.far_right)),
        loft(sweep(section.left, course, course.far_left)),
    )
    return Part(joint, plates, seam, normals)


def laid(
    drawn: Part, rng: np.random.Generator, spot: Array, yaw_deg: Interval, ranges: Ranges
) -> Part:
    """A drawn part in metres, near ``spot`` on the table top."""
    yaw = np.radians(rng.uniform(*yaw_deg))
    rock = np.radians(rng.uniform(-0.5, 0.5, 2))  # spatter or a shim under one side
    base_from_part = pose(rpy=(*rock, yaw))
    middle = rotate(base_from_part, (drawn.seam.min(axis=0) + drawn.seam.max(axis=0)) / 2)
    lowest = rotate(base_from_part, np.concatenate(drawn.plates))[..., 2].min()
    shift = rng.uniform(*ranges.shift_mm, 2) - middle[:2]
    base_from_part[:3, 3] = spot + np.append(shift, -lowest) / 1000
    return drawn.moved(base_from_part, 0.001)


def laid_anew(part: Part, rng: np.random.Generator) -> Part:
    """The next part of a batch: shifted by up to 100 mm, and turned by up to 30 degrees."""
    middle, shift = (
        part.seam.mean(axis=0),
        0.1 * rng.random() ** 0.5 * np.exp(2j * np.pi * rng.random()),
    )
    turn = pose(middle + (shift.real, shift.imag, 0), (0, 0, np.radians(rng.uniform(-30, 30))))
    return part.moved(turn @ pose(-middle))


def make_part(name: str, rng: np.random.Generator, spot: Array, ranges: Ranges = CELL) -> Part:
    """Draw a part's size, faults and pose, and lay it near ``spot`` on the table top."""
    joint, make_section, make_course = PARTS[name]
    section, course = make_section(rng, ranges), make_course(rng, ranges)
    yaw_deg = ranges.facing_deg if section.normal[0] else (-180, 180)
    return laid(swept(joint, section, course), rng, spot, yaw_deg, ranges)
