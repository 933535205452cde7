"""Is there a bead? Laser profiles from after the weld, against the same ones from before it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.ndimage import median_filter

from weld_core.curves import runs
from weld_core.profile import Profile

_GRID = 0.0001
_DESPECKLE = 11  # grid steps, against reflections
_MIN_RISE = 0.0003
_MIN_WIDTH = 0.0015
_MIN_SHARE = 0.95


@dataclass(frozen=True)
class Inspection:
    """A bead's size and verdict.

    Attributes:
        verdict: ``nok`` where bead is missing, and ``review`` otherwise. It is never ``ok``,
            because presence and size say nothing of undercut, pores or fusion.
        present: The share of the compared profiles that show a bead.
        width_mm: The median width of the new metal.
        height_mm: The median of its height over the line between its toes.
    """

    verdict: Literal["nok", "review"]
    present: float
    width_mm: float
    height_mm: float


def _new_metal(before: Profile, after: Profile) -> tuple[float, float]:
    """Width and height of the widest stretch that has risen."""
    surfaces = [np.sort((p.x + 1j * p.z)[np.isfinite(p.z)]) for p in (before, after)]
    if min(map(len, surfaces)) < 2:
        return 0.0, 0.0
    x = np.arange(max(s[0].real for s in surfaces), min(s[-1].real for s in surfaces), _GRID)
    old, new = (np.interp(x, surface.real, surface.imag) for surface in surfaces)
    rise = median_filter(new - old, _DESPECKLE)
    start, stop = max(runs(rise > _MIN_RISE), key=lambda run: run[1] - run[0], default=(0, 0))
    if start == stop:
        return 0.0, 0.0
    left, right = (new - rise)[[start, stop - 1]]
    excess = median_filter(new, _DESPECKLE)[start:stop] - np.linspace(left, right, stop - start)
    return (stop - start) * _GRID, excess.max()


def inspect_bead(pairs: Iterable[tuple[Profile, Profile]]) -> Inspection:
    """Judge (before, after) pairs of profiles, each taken from one place. With none, it fails."""
    sizes = np.array([_new_metal(*pair) for pair in pairs] or [(0.0, 0.0)])
    present = float(np.mean(sizes[:, 0] >= _MIN_WIDTH))
    width_mm, height_mm = (1000 * np.median(sizes, axis=0)).tolist()
    return Inspection("review" if present >= _MIN_SHARE else "nok", present, width_mm, height_mm)
