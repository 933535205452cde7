"""A bead's sizes in each cross-section. docs/inspection.md defines them."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d

from weld_core.geometry import Array
from weld_core.profile import FILLET_JOINTS
from weld_inspection.laser.plates import Plates, welded_joint
from weld_inspection.laser.surface import Resolution, Surface

_NARROWEST_M = 0.0015  # of a bead; spatter is narrower
_FLANK_M = 0.0012
_HEAT_AFFECTED_M = 0.003
_SEEN_BESIDE_M = 0.0008
_MAX_GAP_M = 0.003
_UNFILLED_M = 0.002
_SHADED_ROOT_M = 0.0025  # what a fillet weld's end can hide of the bare root; a weld is wider
_FROM_PART_OF_A_SECTION = ("width", "excess", "undercut", "underfill", "misalignment")


@dataclass(frozen=True)
class Measured:
    """A bead, station by station.

    Attributes:
        sizes: By name, those that this kind of weld has: metres, and radians for ``toe_angle``.
            They are NaN where they cannot be told. Where some of a section is unseen, a depth or
            height is the least that it can be.
        missing: Whether the joint lies open.
        seen: Whether the whole section was seen, from plate to plate.
        toes: The left and right toe (2, stations), as x + jz.
        surface: What was measured.
        plates: What it was measured from.
    """

    sizes: dict[str, Array]
    missing: Array
    seen: Array
    toes: Array
    surface: Surface
    plates: Plates


def _most(values: Array, chosen: Array) -> Array:
    """The greatest of each row's chosen values, and at least zero."""
    return np.fmax.reduce(np.where(chosen, values, 0), axis=-1, initial=0)


def _run_back(rise: Array, first: Array, count: int) -> tuple[Array, Array]:
    """The index at which a parabola through some samples of each row is zero, and its slope."""
    steps = np.arange(count)
    flank = np.take_along_axis(rise, np.minimum(first[:, None] + steps, rise.shape[1] - 1), axis=1)
    c, b, a = np.linalg.pinv(np.vander(steps, 3, increasing=True)) @ flank.T
    slope = np.sqrt(np.maximum(b**2 - 4 * a * c, 1e-18))
    return first - np.clip(2 * c / np.maximum(b + slope, 1e-9), -2, count / 2), slope


def _onset(rise: Array, resolution: Resolution) -> tuple[Array, Array]:
    """The x at which each row first leaves zero for good, and its slope there; or NaN.

    A threshold is crossed late, so the flank beyond it is run back to zero, and fitted again there.
    """
    width = resolution.samples(_NARROWEST_M / 2)
    lasting = minimum_filter1d(rise > 2 * resolution.roughness, width, origin=-(width // 2))
    first, count = lasting.argmax(axis=-1), max(resolution.samples(_FLANK_M), 12)
    roughly = np.fmin(_run_back(rise, first, count)[0] + 2, first)
    index, slope = _run_back(rise, np.maximum(roughly, 0).astype(int), count)
    x = resolution.across[0] + index * resolution.step
    return np.where(lasting.any(axis=-1), x, np.nan), slope / resolution.step


def _toe(rise: Array, on_plate: Array, slope: Array, resolution: Resolution) -> Array:
    """How far out the weld leaves the left face, by what angle, and whether it rises there.

    A hollow before a rise is an undercut. One with no rise on this side is the weld's own face.
    """
    (up, steepness), (down, _) = _onset(rise, resolution), _onset(-rise * on_plate, resolution)
    rises = np.isfinite(up) & ((up < 0) | ~(down < 0))
    turn = np.arctan(steepness - slope) + np.arctan(slope)
    return np.array([-np.where(rises, up, down), np.where(rises, turn, 0), rises])


def _fillet_sizes(plates: Plates, toes: Array, spots: Array, on_bead: Array) -> dict[str, Array]:
    x = -np.diff(plates.height, axis=0)[0] / plates.slope.sum(axis=0)
    root = x + 1j * (plates.height[1] + plates.slope[1] * x)
    bisector = 1j * np.exp(0.5j * np.diff(np.arctan(plates.slope), axis=0)[0])
    heights = ((np.hstack([spots, toes.T]) - root[:, None]) * bisector.conj()[:, None]).real
    on_bead = np.pad(on_bead, ((0, 0), (0, 2)), constant_values=True)
    left, right = np.abs(toes - root)
    throat = np.fmin.reduce(np.where(on_bead, heights, np.nan), axis=1)
    return {"left_leg": left, "right_leg": right, "throat": throat}


def measure_bead(surface: Surface, kind: str, before: Plates | None = None) -> Measured:
    """Measure the weld of a kind of joint.

    Args:
        surface: After the weld.
        kind: One of `weld_core.profile.JOINTS`.
        before: The same joint before the weld. Without it the joint is taken to have been closed,
            and a lap's edge must still be in sight.
    """
    resolution, z, plates = surface.resolution, surface.heights, welded_joint(surface, kind, before)
    x, opening = resolution.across, 0 * plates.inner if before is None else before.inner
    rise, outward = z - plates.lines(x), np.array([-x, x])[:, None]  # for each plate
    on_plate = outward < plates.outer[..., None] - 8 * resolution.roughness
    left = _toe(rise[0], on_plate[0], plates.slope[0], resolution)
    right = _toe(rise[1, :, ::-1], on_plate[1, :, ::-1], plates.slope[1], resolution)
    reach, turns, rises = np.stack([left, right], axis=1)
    toes = reach * [[-1], [1]] + 1j * (plates.height + plates.slope * reach)

    past_toe = outward - reach[..., None]
    on_bead, in_opening = (past_toe < 0).all(axis=0), (outward < opening[..., None]).all(axis=0)
    beside = (past_toe >= 0) & (past_toe < _HEAT_AFFECTED_M) & on_plate & ~in_opening
    over_faces = rise / np.hypot(1, plates.slope)[..., None]
    chord, spots = toes[1] - toes[0], x + 1j * z
    over_chord = ((spots - toes[0, :, None]) * np.exp(-1j * np.angle(chord))[:, None]).imag
    sizes = {
        "width": np.abs(chord),
        "excess": _most(over_faces.max(axis=0) if kind == "corner" else over_chord, on_bead),
        "undercut": _most(-over_faces, beside).max(axis=0),
        "toe_angle": np.pi - turns.max(axis=0),
    }
    if kind in FILLET_JOINTS:
        sizes |= _fillet_sizes(plates, toes, spots, on_bead)
    elif kind == "corner":
        sizes["underfill"] = _most(-over_chord, on_bead)
    else:
        sizes["underfill"] = _most(-over_faces.max(axis=0), on_bead | in_opening)
        sizes["misalignment"] = np.abs(np.diff(plates.height, axis=0)[0])

    needed = ((past_toe < _SEEN_BESIDE_M) & (on_plate | (past_toe < 0))).all(axis=0)
    seen = np.isfinite(chord) & ~(needed & np.isnan(z)).any(axis=1)
    wide = reach.sum(axis=0) > _NARROWEST_M
    crowned = rises.any(axis=0) & wide
    sunken = seen & wide & (sizes.get("underfill", np.inf) < _UNFILLED_M)
    slack = _SHADED_ROOT_M if kind in FILLET_JOINTS else _NARROWEST_M / 2
    as_before = plates.inner.sum(axis=0) < opening.sum(axis=0) + slack
    falls_short = reach < np.minimum(opening, _MAX_GAP_M / 2) - 4 * resolution.roughness
    # Unless that plate is seen to be bare, its toe is only hidden, as a steep flank's can be.
    astray = (falls_short & (plates.inner < opening + slack)).any(axis=0)
    missing = np.where(crowned, astray, as_before & ~sunken)
    known = wide & ~missing & ~falls_short.any(axis=0)
    sizes = {
        name: np.where(known & (seen | (name in _FROM_PART_OF_A_SECTION)), values, np.nan)
        for name, values in sizes.items()
    }
    return Measured(sizes, missing, missing | (seen & known), toes, surface, plates)
