"""The bead that a torch leaves, with any defects, and the truth about its sizes.

A cross-section is x + jz from the joint's centre, with x to the right of travel and z toward the
torch. The bead is a parabola between two toes on the plates, centred where the wire went.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from weld_core.curves import arclength, interpolate, nearest, resample, tangents
from weld_core.geometry import Array, dot, reject, unit
from weld_core.profile import FILLET_JOINTS
from weld_core.seam import Seam
from weld_sim.parts import Part
from weld_sim.scene import Scene, Surface

DEFECTS = ("undercut", "underfill", "excess", "leg", "throat", "skip")

_STEP = 0.0005
_TAPER = 0.003
_RIPPLE, _RIPPLE_LENGTH = 0.00005, 0.0021
_UNDERCUT_WIDTH = 0.0012
_DEEPEST = 0.008
_CROWN, _GROOVE = np.linspace(-1, 1, 25), np.linspace(-1, 1, 9)
_SURVEY = np.linspace(-0.009, 0.009, 901)


@dataclass(frozen=True)
class Defect:
    """A stretch of bead that is not as it should be.

    Attributes:
        kind: One of `DEFECTS`. Only a fillet weld has a ``leg`` and a ``throat``.
        size: In metres: an undercut's depth, the depth or height from the line between the toes,
            how much longer one leg is, or the throat. A ``skip`` has no metal and no size.
        middle: Where it is, as a share of the seam's length.
        length: In metres.
    """

    kind: str
    size: float = 0.0
    middle: float = 0.5
    length: float = 0.012


@dataclass(frozen=True)
class Deposit:
    """What a procedure that suits the part lays down.

    Attributes:
        throat: Of a fillet weld, where the plates have room for it.
        spread: From 0 to 1; more gives a wider butt weld.
        bulge: From 0 to 1; more gives a higher crown.
    """

    throat: float
    spread: float
    bulge: float

    @classmethod
    def draw(cls, rng: np.random.Generator, nominal_throat: float) -> "Deposit":
        """A seeded one."""
        return cls(nominal_throat + rng.uniform(0.0006, 0.001), *rng.random(2))


@dataclass(frozen=True)
class Bead:
    """One arc's weld metal.

    Attributes:
        skin: Its surface as triangles. That lies inside the plates where they have melted.
        normal: The mean direction toward the torch.
        hollow: Whether any of the skin does lie inside them.
        path: The joint's centre at each cross-section.
        sizes: At each of those, without the ripples; in metres, and radians for ``toe_angle``.
            They are NaN where no metal was laid.
        steady: Whether a cross-section is over 2.5 mm from a step, such as a defect's end.
    """

    skin: Array
    normal: Array
    hollow: bool
    path: Array
    sizes: dict[str, Array]
    steady: Array


@dataclass(frozen=True)
class _Sections:
    """The plates under a torch's path: a frame for each cross-section, and the wire's x in it."""

    plates: Scene
    origins: Array
    right: Array
    up: Array
    along: Array
    wire: Array

    @classmethod
    def under(cls, part: Part, true: Seam, tips: Array) -> "_Sections":
        seam, s, tips = resample(true.points, _STEP), arclength(true.points), resample(tips, _STEP)
        along, feet = nearest(seam, tips)
        ahead = interpolate(along, arclength(seam), tangents(seam))
        ahead = unit(ahead) * np.copysign(1, dot(ahead, tangents(tips)).sum())
        up = unit(reject(interpolate(along, s, true.normals), ahead))
        plates = Scene(tuple((Surface.FIRST_PLATE, plate) for plate in part.plates))
        right = np.cross(ahead, up)
        return cls(plates, feet, right, up, along, dot(tips - feet, right))

    def in_space(self, spots: Array, rows: slice = slice(None)) -> Array:
        """Points (sections, n, 3) for x + jz."""
        origins, right, up = (each[rows, None] for each in (self.origins, self.right, self.up))
        return origins + spots.real[..., None] * right + spots.imag[..., None] * up

    def drape(self, x: Array, rows: slice = slice(None)) -> Array:
        """The plates' surface at each x (sections, n), as x + jz."""
        above = self.in_space(x + 0.03j, rows)
        down = np.broadcast_to(-self.up[rows, None], above.shape)
        drop = self.plates.cast(above.reshape(-1, 3), down.reshape(-1, 3)).distance
        return x + 1j * np.maximum(0.03 - drop.reshape(above.shape[:2]), -_DEEPEST)

    def typical(self) -> Array:
        """The plates' height at each x of `_SURVEY`."""
        return np.median(self.drape(_SURVEY, slice(0, None, len(self.up) // 7 + 1)).imag, axis=0)


def _sound(joint: str, heights: Array, deposit: Deposit) -> tuple[float, float]:
    """The half width of a bead with no defect, and its height over the line between its toes."""
    if joint in FILLET_JOINTS:
        return deposit.throat, deposit.throat * (0.04 + 0.12 * deposit.bulge)
    if joint == "corner":
        half = 0.0025 + 0.0007 * deposit.spread
        return half, half + 0.0004 + 0.0004 * deposit.bulge
    opening = np.sum(heights < heights[[0, -1]].min() - 0.0002) * (_SURVEY[1] - _SURVEY[0])
    width = max(opening + 0.003, 0.006) + 0.0015 * deposit.spread
    return width / 2, width * (0.09 + 0.04 * deposit.bulge)


def _true_sizes(joint: str, crown: Array, faces: Array) -> dict[str, Array]:
    """From a crown's points and the faces' directions (sections, 2)."""
    toes = crown[:, [0, -1]]
    chord = np.diff(toes)
    over_chord = ((crown - toes[:, :1]) * np.abs(chord) / chord).imag
    flanks = 4 * crown[:, [1, -2]] - crown[:, [2, -3]] - 3 * toes  # exact for a parabola
    turns = np.angle(flanks * (1, -1) / faces) * (1, -1)
    sizes = {
        "width": np.abs(chord[:, 0]),
        "excess": over_chord.max(axis=1),
        "toe_angle": np.pi - np.maximum(turns.max(axis=1), 0),
    }
    if joint in FILLET_JOINTS:
        bisector = np.sum(toes / np.abs(toes), axis=1, keepdims=True)
        sizes["throat"] = (crown * np.abs(bisector) / bisector).real.min(axis=1)
        sizes["left_leg"], sizes["right_leg"] = np.abs(toes).T
        return sizes
    over_faces = ((crown[..., None] - toes[:, None]) / faces[:, None]).imag
    if joint == "corner":
        sizes["excess"] = over_faces.max(axis=(1, 2))
        sizes["underfill"] = -over_chord.min(axis=1)
    else:
        sizes["underfill"] = np.maximum(-over_faces.max(axis=2).min(axis=1), 0)
        sizes["misalignment"] = np.abs(np.diff((toes / faces).imag)[:, 0])
    return sizes


def _triangles(rings: Array, laid: Array) -> Array:
    a, b, c, d = rings[:-1, :-1], rings[1:, :-1], rings[1:, 1:], rings[:-1, 1:]
    halves = (np.stack(corners, axis=2)[laid[:-1] | laid[1:]] for corners in ((a, b, c), (a, c, d)))
    return np.concatenate([half.reshape(-1, 3, 3) for half in halves])


def lay_bead(part: Part, tips: Array, deposit: Deposit, defects: Sequence[Defect] = ()) -> Bead:
    """The bead along the wire tip's true path (n, 3)."""
    seam = min(part.seams, key=lambda each: cKDTree(each.points).query(tips)[0].mean())
    sections = _Sections.under(part, seam, tips)
    heights, travelled = sections.typical(), _STEP * np.arange(len(sections.up))
    from_end = np.minimum(travelled, travelled[::-1])
    half, height = _sound(part.joint, heights, deposit)
    sizes = {kind: np.full(len(travelled), np.nan) for kind in DEFECTS}
    steady = from_end > _TAPER + 0.0025
    for defect in defects:
        beyond = np.abs(sections.along - defect.middle * seam.length)
        sizes[defect.kind][beyond < defect.length / 2] = defect.size
        steady &= np.abs(beyond - defect.length / 2) > 0.0025

    # A fillet weld ends at a lap's upper edge. Its defects go on the plate that has more room.
    reach = np.array([-np.inf, np.inf])
    if part.joint in FILLET_JOINTS:
        reach = 0.99 * _SURVEY[[np.argmax(heights - (side * _SURVEY < 0)) for side in (-1, 1)]]
    roomy = int(reach[1] >= -reach[0])
    outward = 2 * roomy - 1
    toes = sections.wire[:, None] + np.outer(np.nan_to_num(sizes["throat"], nan=half), (-1, 1))
    toes[:, roomy] += outward * np.nan_to_num(sizes["leg"]) / 2**0.5
    toes = np.clip(toes, reach[0] + np.array([0, 0.001]), reach[1] - np.array([0.001, 0]))
    bare = sections.drape(toes.mean(axis=1, keepdims=True) + np.diff(toes) / 2 * _CROWN)
    beside = (-1, 1) * np.where((np.arange(2) == roomy) | np.isinf(reach), 0.0005, -0.0005)
    faces = (sections.drape(toes + beside) - bare[:, [0, -1]]) / beside
    faces /= np.abs(faces)

    rise = np.outer(np.nan_to_num(sizes["excess"], nan=height), 1 - _CROWN**2)
    sunk = np.isfinite(sizes["underfill"])
    rise[sunk] = np.outer(sizes["underfill"][sunk], _CROWN**4 - 1)
    crown: Array = np.linspace(bare[:, 0], bare[:, -1], len(_CROWN), axis=1) + 1j * rise
    depth = np.nan_to_num(sizes["undercut"])
    truth = _true_sizes(part.joint, crown, faces) | {"undercut": depth}

    laid = np.isnan(sizes["skip"])
    phase = 2 * np.pi * (travelled[:, None] + 0.001 * _CROWN**2) / _RIPPLE_LENGTH
    crown = crown + 1j * _RIPPLE * np.sin(phase) * (1 - _CROWN**2)
    crown = bare + (crown - bare) * (np.sqrt(np.minimum(from_end / _TAPER, 1)) * laid)[:, None]
    face = faces[:, roomy, None]
    width = _UNDERCUT_WIDTH * (depth[:, None] > 0) * face.real
    groove = sections.drape(toes[:, roomy, None] + width * (_GROOVE + outward) / 2)
    groove += 1j * depth[:, None] / face.real * (_GROOVE**2 - 1)
    outline = np.hstack([groove, crown][::-outward])
    return Bead(
        skin=_triangles(sections.in_space(outline), laid),
        normal=unit(sections.up.mean(axis=0)),
        hollow=bool(depth.any() or sunk.any()),
        path=sections.origins,
        sizes={name: np.where(laid, values, np.nan) for name, values in truth.items()},
        steady=steady & laid,
    )
