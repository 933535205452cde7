"""One way to read a profile. The readings of a profile compete by how much of it they explain."""

import math
from typing import NamedTuple

from weld_tracking.joints.lines import MM, Point, compiled

MAX_MISMATCH = 0.97 * MM
"""Two plates that differ more in height make a lap, unless they stand well apart."""

MAX_GAP = 4.2 * MM
"""The widest that a butt joint may be."""

AUTO = -1
BUTT, V_GROOVE, U_GROOVE, FILLET, LAP, CORNER = range(6)
"""Indices into `weld_core.profile.JOINTS`."""

NOTHING, FLAT, EDGE, SCRATCH, DROPOUT, COVERED, ROOTLESS, SEVERAL = range(6, 14)
REASONS = {
    NOTHING: "too few returns lie on a straight surface",
    FLAT: "the surface has no gap, groove, step or corner",
    EDGE: "the surface ends at an edge, with no second plate",
    SCRATCH: "the only mark is as shallow as a scratch",
    DROPOUT: "the breaks in the surface look like dropouts or reflections",
    COVERED: "a tack weld or spatter covers the surface",
    ROOTLESS: "there is a groove or a wide gap, but its root is out of sight",
    SEVERAL: "more than one break in the surface could be the joint",
}


class Reading(NamedTuple):
    """See `weld_tracking.joint.Joint` for what is not listed.

    Attributes:
        outcome: A kind of joint, or one of `REASONS`.
        support: How many nodes this explains.
        doubt: How far off the centre may be, because of what is out of sight.
    """

    outcome: int
    support: float
    doubt: float
    center: Point
    gap: float
    mismatch: float
    left: Point
    right: Point
    normal: Point


@compiled
def no_joint(reason: int, support: float) -> Reading:
    """A reading without a joint."""
    return Reading(reason, support, 0.0, 0j, 0.0, math.nan, 0j, 0j, 0j)
