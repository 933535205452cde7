"""The mouth of a groove: where the surface leaves the plates' tops, and comes back."""

import math
from typing import NamedTuple

import numpy as np

from weld_core.geometry import Array
from weld_tracking.joints.breaks import plate_edge
from weld_tracking.joints.lines import MM, Line, Point, compiled, local, normalized
from weld_tracking.joints.outline import MAX_FACES, Face, Outline

MIN_DEPTH = 1.2 * MM
_MIN_NODES = 12


class Mouth(NamedTuple):
    """A stretch of nodes that lies well below the plates.

    Attributes:
        top: Along the plates, at their mean height.
        start: The last node before it.
        stop: The first node after it.
        left: The plate's last return as ``top`` sees it; NaN if that plate is out of sight.
        right: Likewise.
        mismatch: How much higher the right plate is, or NaN.
        support: How many nodes lie on the plates.
    """

    top: Line
    start: int
    stop: int
    left: Point
    right: Point
    mismatch: float
    support: float


@compiled
def find_mouth(outline: Outline, faces: list[Face], plates: Array) -> Mouth:
    """The stretch between the plates' tops that has most nodes deep below them."""
    top, count = faces[0], len(outline.nodes)
    for k in range(len(faces)):
        higher = local(top.line, faces[k].start).imag > MIN_DEPTH
        if plates[k] and faces[k].length > 2.6 * MM and higher:
            top = faces[k]
    tops, support = np.zeros(MAX_FACES + 2, np.int64), 0.0
    for k in range(len(faces)):
        face = faces[k]
        level = abs(local(top.line, face.start).imag) < MIN_DEPTH + 0.1 * MM
        outermost = min(face.first, count - 1 - face.last) < 4 and abs(face.slope - top.slope) < 6
        tops[k] = level and (plates[k] or outermost)
        support += tops[k] * face.support
    start, stop, most, since, deep = 0, 0, _MIN_NODES, -1, 0
    for k in range(count + 1):
        if k < count and not tops[outline.owners[k]]:
            deep += local(top.line, outline.nodes[k]).imag < -MIN_DEPTH
            continue
        if deep > most:
            start, stop, most = since, k, deep
        since, deep = k, 0
    line, left, right, mismatch = top.line, complex(math.nan), complex(math.nan), math.nan
    for face in faces:  # a lower plate that runs out of the window makes a lap
        runs_out = (start < 0 and face.first < 4) or (stop == count and face.last > count - 5)
        stop *= not (runs_out and abs(face.slope - top.slope) < 3 and face.length > 2 * MM)
    if stop == 0:
        return Mouth(line, start, stop, left, right, mismatch, support)
    first, last = start if start >= 0 else stop, stop if stop < count else start
    a = plate_edge(outline, faces[outline.owners[first]], first, min(stop, count - 1), 1)
    b = plate_edge(outline, faces[outline.owners[last]], last, max(start, 0), -1)
    if start >= 0 and stop < count:
        weights = min(a.plate, 2 * MM) ** 2, min(b.plate, 2 * MM) ** 2
        along = normalized(a.line.direction * weights[0] + b.line.direction * weights[1])
        line = Line((a.point + b.point) * 0.5, along)
        mismatch = 2 * local(line, b.point).imag
    left = local(line, outline.returns[a.last]) if start >= 0 else left
    right = local(line, outline.returns[b.last]) if stop < count else right
    return Mouth(line, start, stop, left, right, mismatch, support)
