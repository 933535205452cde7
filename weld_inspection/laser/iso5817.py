"""The limits of ISO 5817:2014, Table 1, for what a laser line can measure. All in millimetres.

They come from a secondary transcription. Check them against the standard before certifying.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from weld_core.geometry import Array

LEVELS = ("B", "C", "D", "none")
"""From the strictest. A weld that meets no level has the last."""

UNSEEN = (
    "cracks, pores, spatter and anything else under 3 mm long; lack of fusion or penetration, and "
    "all else beneath the surface; the root side; overlap; craters, and the 4 mm at each end; "
    "and the misalignment of an outside corner"
)
"""The imperfections that the standard limits and that this cannot see."""

DETECTABLE_MM = 0.05
"""Where the standard allows none of something, less than this counts as none."""

_THIN_MM = 3
_SHORT_SHARE, _SHORT_WITHIN_MM = 0.25, 100


@dataclass(frozen=True)
class Rule:
    """One imperfection along a bead.

    Attributes:
        name: The imperfection's.
        number: Its number in ISO 6520-1.
        values: Its size at each millimetre along the bead, NaN where that is unknown.
        limits: (3, stations) or (3, 1), for levels B, C and D.
        only_short: Whether it may take up only 25 mm in 100, or a quarter of a shorter weld.
        angle: Whether it is in degrees, with limits that are the least that it may be.
    """

    name: str
    number: int
    values: Array
    limits: Array
    only_short: bool = False
    angle: bool = False

    @property
    def past(self) -> Array:
        """How far the values are past each level's limit, (3, stations)."""
        return self.limits - self.values if self.angle else self.values - self.limits

    @property
    def levels(self) -> Array:
        """The index in `LEVELS` of the best level that each station meets. NaN meets all."""
        present = self.values > DETECTABLE_MM
        fails = (self.past > 0) & (present | self.angle)
        if self.only_short:
            span = min(_SHORT_WITHIN_MM, len(present))
            too_long = uniform_filter1d(1.0 * present, span, mode="constant") > _SHORT_SHARE + 1e-9
            fails |= present & maximum_filter1d(too_long, span)
        return fails.sum(axis=0)


def _limits(
    base: tuple[float, ...],
    share: tuple[float, ...],
    of: Array | float,
    cap: tuple[float, ...] = (np.inf,) * 3,
) -> Array:
    return np.minimum(np.c_[[*base]] + np.c_[[*share]] * of, np.c_[[*cap]])


def rules(sizes: Mapping[str, Array], thickness_mm: float, throat_mm: float) -> Iterator[Rule]:
    """The rules for a bead's sizes, given in millimetres and degrees.

    Args:
        sizes: As `weld_inspection.laser.sizes.Measured` names them.
        thickness_mm: Of the thinner plate.
        throat_mm: The nominal throat, if this is a fillet weld.
    """
    t, a, b, thin = thickness_mm, throat_mm, sizes["width"], thickness_mm <= _THIN_MM
    none, one, strictest = (0, 0, 0), (1, 1, 1), 0 if thin else 0.05
    undercut = _limits(none, (strictest, 0.1, 0.2), t, (0.5, 0.5, 1))
    yield Rule("undercut", 5011, sizes["undercut"], undercut, only_short=thin)
    if "throat" in sizes:
        yield Rule("convexity", 503, sizes["excess"], _limits(one, (0.1, 0.15, 0.25), b, (3, 4, 5)))
        yield Rule("toe angle", 505, sizes["toe_angle"], np.c_[[110, 100, 90]], angle=True)
        unequal = np.abs(sizes["left_leg"] - sizes["right_leg"])
        yield Rule("asymmetry", 512, unequal, _limits((1.5, 2, 2), (0.15, 0.15, 0.2), a))
        short = _limits((0, 0.3, 0.3), (0, 0.1, 0.1), a, (0, 1, 2))
        if thin:
            short = _limits((0, 0.2, 0.2), (0, 0, 0.1), a)
        yield Rule("short throat", 5213, a - sizes["throat"], short, only_short=True)
        excess = _limits((1, 1, np.inf), (0.15, 0.2, 0), a, (3, 4, np.inf))
        yield Rule("excess throat", 5214, sizes["throat"] - a, excess)
        return
    yield Rule("excess metal", 502, sizes["excess"], _limits(one, (0.1, 0.15, 0.25), b, (5, 7, 10)))
    yield Rule("toe angle", 505, sizes["toe_angle"], np.c_[[150, 110, 90]], angle=True)
    underfill = _limits(none, (strictest, 0.1, 0.25), t, (0.5, 1, 2))
    yield Rule("underfill", 511, sizes["underfill"], underfill, only_short=True)
    if "misalignment" in sizes:
        offset = _limits((0.2 * thin,) * 3, (0.1, 0.15, 0.25), t, (3, 4, 5))
        yield Rule("misalignment", 5071, sizes["misalignment"], offset)
