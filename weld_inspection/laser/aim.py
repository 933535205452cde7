"""Whether a bead will fit into the window of the passes that scanned its joint."""

import numpy as np

from weld_core.geometry import Array
from weld_core.profile import FILLET_JOINTS
from weld_inspection.laser.plates import Plates

_BUTT_M, _CORNER_M = (-0.002, 0.004), (-0.0055, 0.0025)
_FACE_M = 0.003


def lift_for_bead(before: Plates, kind: str, throat: float, aims: Array, depth: float) -> float:
    """How far to raise the laser so that it sees bead and plates: whole millimetres, or zero.

    Args:
        before: The open joint.
        kind: The joint's.
        throat: The nominal one.
        aims: How high over the joint's centre the middle of the window passed, along the seam.
        depth: The window's.
    """
    if kind in FILLET_JOINTS:
        low, high = 0.0, 1.5 * throat + _FACE_M
    elif kind == "corner":
        low, high = _CORNER_M
    else:
        known = before.height[np.isfinite(before.height)]
        low, high = np.add(_BUTT_M, np.median(known) if len(known) else depth / 2)
    if aims.max() - depth / 2 <= low and high <= aims.min() + depth / 2:
        return 0.0
    return round(float((low + high) / 2 - np.median(aims)), 3)
