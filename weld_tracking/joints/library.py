"""The compiled entry to the joint library."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

from weld_core.geometry import Array
from weld_tracking.joints.angled import angled_joint
from weld_tracking.joints.level import level_joint, plate_faces
from weld_tracking.joints.outline import GHOST, find_faces, mark_ghosts, outline_of
from weld_tracking.joints.reading import BUTT, LAP, NOTHING, V_GROOVE, no_joint
from weld_tracking.joints.u_groove import u_groove

_MIN_NODES = 20
_SURE = 0.035e-3
_SIMPLER = 1.03  # a more elaborate reading must explain this much more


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
            plates, angled = plate_faces(outline, faces), angled_joint(outline, faces, wanted)
            best = level = angled
            if angled.support < 0.9 * count or angled.outcome >= NOTHING or wanted == BUTT:
                level = level_joint(outline, faces, plates, wanted)
                named = level.outcome == wanted == BUTT and level.support > 0.8 * angled.support
                best = angled if angled.support > level.support and not named else level
            if best.support < 0.96 * count and (best.outcome != V_GROOVE or best.doubt > _SURE):
                groove = u_groove(outline, faces, plates, level, wanted)
                weak = best.outcome in (BUTT, LAP) and best.support < 0.85 * count
                sure = groove.doubt < _SURE or weak or best.outcome >= NOTHING
                best = groove if sure and groove.support > _SIMPLER * best.support else best
        return best[:], count, version

    return read


read_profile = _compile()
"""From x, z and the kind that is wanted: the `Reading` that explains most nodes, and their count.

Each row of the last argument that there is a face for is set to that face's two ends.
"""
