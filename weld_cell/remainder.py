"""What is left of an interrupted seam, as a new scan shows it."""

from collections.abc import Sequence

import numpy as np

from weld_cell.record import SeamRecord
from weld_core.curves import arclength, nearest, runs
from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_core.seam import Seam
from weld_planning.reaches import OVERLAP_M
from weld_tracking.measuring import Measurement

_ON_SEAM_M = 0.0015  # a bead's toes and crown are further off
_COVER_M = 0.001
_UNMOVED_M = 0.0005
_OPEN_RUN, _OPEN_SPAN_M = 4, 0.004


def note_stop(entry: SeamRecord, tip: Array) -> None:
    """If the tip still stands on the seam, the bead ends there or before."""
    along, feet = nearest(entry.corrected_seam.points, tip[None])
    if np.linalg.norm(tip - feet) < _ON_SEAM_M:
        entry.reached_m = float(along[0])


def _covered(found: Measurement) -> bool:
    """Whether metal lies over the centre: the plates on both sides of a bead still fit a joint."""
    profile, center = found.profile, found.joint.center
    over = profile.z[np.abs(profile.x - center.real) < _COVER_M / 2] - center.imag
    return bool(np.sum(over > _COVER_M) > np.sum(over <= _COVER_M))


def remainder(entry: SeamRecord, found: Sequence[Measurement]) -> Seam:
    """The recorded path from a little before the bead's end.

    Raises:
        Refusal: The joint is not open anywhere, or not where it was.
    """
    seam, found = entry.corrected_seam, [each for each in found if not _covered(each)]
    centers = np.array([each.center for each in found]).reshape(-1, 3)
    along, feet = nearest(seam.points, centers)
    misses = np.linalg.norm(centers - feet, axis=1)
    on = np.flatnonzero(misses < _ON_SEAM_M)
    on = on[np.argsort(along[on])]
    dense = np.flatnonzero(along[on[_OPEN_RUN:]] - along[on[:-_OPEN_RUN]] < _OPEN_SPAN_M)
    if not len(dense):
        raise Refusal("the laser finds no open joint: the bead is complete, or the part has moved")
    on = on[dense[0] :]
    if (moved := np.median(misses[on])) > _UNMOVED_M:
        raise Refusal(f"the joint is {1000 * moved:.1f} mm from where it was; start a new job")
    start, s = along[on[0]], arclength(seam.points)
    for first, stop in runs(~np.array(entry.measured)):  # a tack weld looks like more bead
        if s[first] < start < s[stop - 1] + _OPEN_SPAN_M:
            start = s[first]
    start = min(start, np.inf if entry.reached_m is None else entry.reached_m)
    return seam.between(max(start - OVERLAP_M, 0), seam.length)
