"""The compiled entry to the joint library."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

from weld_core.geometry import Array
from weld_tracking.joints.angled import angled_joint
from weld_tracking.joints.level import level_joint, plate_faces
from weld_tracking.joints.mouth import find_mouth
from weld_tracking.joints.outline import GHOST, find_faces, mark_ghosts, outline_of
from weld_tracking.joints.reading import BUTT, CORNER, MAX_GAP, NOTHING, V_GROOVE, no_joint
from weld_tracking.joints.u_groove import u_groove
from weld_tracking.joints.v_root import half_seen_v

_MIN_NODES = 20
_SURE = 0.035e-3
_CLEAR = 0.06e-3


def _compile() -> Callable[[Array, Array, int, Array], Any]:
    # Numba's cache watches only this file and the closure, so the closure holds the others' hash.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    version = int.from_bytes(hashlib.sha256(sources).digest()[:7])

    @njit(cache=True, nogil=True)
    def read(x: Array, z: Array, wanted: int, ends: Array) -> Any:
        outline = outline_of(x, z)
        mark_ghosts(outline)
        faces, best = find_faces(outline), no_joint(NOTHING, 0.0)
        count = float(len(outline.nodes))
        for owner in outline.owners:
            count -= 0.5 * (owner == GHOST)
        for k in range(min(len(faces), len(ends))):
            ends[k, 0], ends[k, 1] = faces[k].start, faces[k].end
        if count >= _MIN_NODES and len(faces) > 0:
            plates, best = plate_faces(outline, faces), angled_joint(outline, faces, wanted)
            sure = best.outcome == CORNER or (best.outcome == V_GROOVE and best.doubt < _SURE)
            if best.support < 0.97 * count and not sure:
                mouth = find_mouth(outline, faces, plates)
                if mouth.stop:
                    if best.outcome != V_GROOVE:
                        half = half_seen_v(outline, faces, mouth)
                        best = half if half.support > best.support else best
                    groove = u_groove(outline, mouth, wanted, best.support + 12)
                    best = groove if groove.support > best.support + 5 else best
            if best.support < 0.9 * count or best.outcome >= NOTHING or wanted == BUTT:
                level = level_joint(outline, faces, plates, wanted)
                # Reflections lend a little support to any reading, so a clear gap may have less.
                apart = (
                    best.outcome >= NOTHING or abs((level.center - best.center).real) > MAX_GAP / 2
                )
                clear = level.outcome == BUTT and (
                    wanted == BUTT or (level.doubt < _CLEAR and apart)
                )
                best = best if best.support * (0.8 if clear else 1) > level.support else level
        return best[:], count, version

    return read


read_profile = _compile()
"""From x, z and the kind that is wanted: the `Reading` that explains most nodes, and their count.

Each row of the last argument that there is a face for is set to that face's two ends.
"""
