"""Joints between parallel surfaces: butts, and laps seen from above.

On one profile, a dropout or a reflection looks like a gap. What tells them apart is that two
plates never lie quite in one plane, and that their edges fall away. Each break is given a proof
from those signs, of which 1 is enough.
"""

import math

import numpy as np

from weld_core.geometry import Array
from weld_tracking.joints.breaks import SCRATCH_DEPTH, Break, measure_break
from weld_tracking.joints.lines import MM, Line, compiled, foot, local, normalized
from weld_tracking.joints.outline import LONGEST_GHOST, MAX_FACES, Face, Outline, is_outermost
from weld_tracking.joints.reading import (
    BUTT,
    COVERED,
    DROPOUT,
    EDGE,
    FLAT,
    LAP,
    MAX_GAP,
    MAX_MISMATCH,
    ROOTLESS,
    SCRATCH,
    SEVERAL,
    Reading,
    no_joint,
)

_MIN_GAP = 0.15 * MM
_MIN_PLATE = 0.8 * MM
_MIN_STEP = 0.018 * MM
_MIN_TACK = 1.5 * MM
_PARALLEL_DEG = 12
_MAX_TILT_DEG = 28
_PROVEN = 5.0  # more than a break within one face can rival
_UNPROVEN = 0.19 * MM  # the doubt about a gap that could be a dropout


@compiled
def _is_inlay(faces: list[Face], face: Face) -> bool:
    """Whether a face is a reflection or a floor, off a surface that goes on at both its ends."""
    middle, inlaid = (face.start + face.end) * 0.5, False
    for a in faces:
        for b in faces:
            askew = max(abs(a.slope - faces[0].slope), abs(b.slope - faces[0].slope))
            if (a.first < face.first) & (b.last > face.last) & (askew < _PARALLEL_DEG):
                over_a, over_b = local(a.line, middle).imag, local(b.line, middle).imag
                off = (over_a * over_b > 0) & (min(abs(over_a), abs(over_b)) > 0.08 * MM)
                ghost = face.length < min(LONGEST_GHOST, max(a.length, b.length))
                sunk = (over_a < -1 * MM) & (abs(over_a - over_b) < MAX_MISMATCH)
                inlaid |= off & (ghost | (sunk & (min(a.length, b.length) > 0.7 * MM)))
    return inlaid


@compiled
def plate_faces(outline: Outline, faces: list[Face]) -> Array:
    """Which owners are tops of plates: the best supported face, and those that are like it."""
    plates, main = np.empty(MAX_FACES + 2, np.int64), faces[0]
    for k in range(len(plates)):
        plates[k] = k == 0
    for k in range(1, len(faces)):
        face = faces[k]
        density = face.support * outline.stride * outline.pitch / (face.end - face.start).real
        askew, smooth = abs(face.slope - main.slope), face.scatter < 0.005 * MM + 1.7 * main.scatter
        alike = (askew < _PARALLEL_DEG / 2) & smooth & (density > 0.55)
        alike |= (face.length > LONGEST_GHOST) & (askew < _PARALLEL_DEG) & (density > 0.3)
        plates[k] = alike and not _is_inlay(faces, face)
    return plates


@compiled
def _lap(outline: Outline, gap: Break, lower: Face, support: float) -> tuple[Reading, float]:
    """Read a break as a step up from the ``lower`` plate."""
    way, wall = 1 if gap.step > 0 else -1, gap.seen - gap.above - gap.deep
    low, high = (gap.left, gap.right) if way > 0 else (gap.right, gap.left)
    # A reflection at the window's edge is a short plate too, with no rounding and no wall.
    least = _MIN_PLATE if (high.fall > 0) | (wall > 0.05 * MM) else 1.5 * MM
    if (gap.plate < least) | (gap.opening > abs(gap.step) + 1 * MM):
        return no_joint(FLAT, support), 0.0
    sloping = (gap.opening > 0.6 * MM) & (wall > gap.opening / 2)
    if sloping or (gap.opening > 1 * MM and not is_outermost(outline, lower, -way)):
        return no_joint(ROOTLESS, support), 0.0
    base = low.line.direction
    center = foot(Line(low.point, base), high.point)
    undercut = (way * (low.point - center).real > 0.1 * MM) & (gap.seen < 0.05 * MM)
    if undercut & (abs(lower.slope) < _MAX_TILT_DEG):  # the step is not square to the plates
        center = low.point
    left, right = (base, 1j * base) if way > 0 else (-1j * base, base)
    doubt, normal = max(gap.opening, 0.0) * (high.fall == 0) / 6, 1j * normalized(left + right)
    reading = Reading(LAP, support, doubt, center, 0.0, math.nan, left, right, normal)
    return reading, 1 + 8 * min(gap.plate / (3 * MM), 1.0) ** 3


@compiled
def _stepped(gap: Break) -> float:
    """A step's size, in units of the most that one wavy, spattered plate would show.

    Fits, near or broad, may reach across another break, so the nodes beside this one must agree.
    """
    left, right, at = gap.left, gap.right, gap.middle.origin
    broad = (local(left.line, at) - local(right.line, at)).imag
    sign, rounding = math.copysign(1, gap.step), min(max(left.fall, right.fall), 0.04 * MM)
    step = min(abs(gap.step), broad * sign, gap.jump * sign + _MIN_STEP + rounding)
    chance = _MIN_STEP + 1.5 * max(left.rough, right.rough)
    return step / (chance * (0.75 + 0.5 * max(gap.width, 0.0) / MM))


@compiled
def _butt(gap: Break, support: float, flanked: bool) -> tuple[Reading, float]:
    """Read a break as a gap between two plates. If it is ``flanked``, it is a groove."""
    left, right, width = gap.left, gap.right, max(gap.width, 0.0)
    if (gap.above > 0.5 * width) & (width > _MIN_GAP):
        return no_joint(COVERED if gap.above > _MIN_TACK else FLAT, support), 0.0
    deep, falling = max(left.fall, right.fall) > SCRATCH_DEPTH, (left.fall > 0) + (right.fall > 0)
    shallow = (gap.seen > 0.5 * width) & (gap.deep < 0.15 * width + 0.01 * MM) & (not deep)
    stepped = _stepped(gap)
    proof = max(min(stepped, 8.0) * min(gap.plate / (2.5 * MM), 1.0) ** 2, 0.1)
    proof += 1.5 * ((falling == 2) | left.walled | right.walled)
    closed = (width < _MIN_GAP) & (min(left.fall, right.fall) < 1.5 * SCRATCH_DEPTH)
    if shallow | closed | ((gap.opening < _MIN_GAP / 2) & (falling == 0)):
        if (stepped < 5) | (gap.width < -0.1 * MM) | (gap.plate < LONGEST_GHOST):
            return no_joint(SCRATCH if falling else FLAT, support), 0.0
        proof = 1.2  # a closed joint: enough, but less than an open one has
    doubt = max(gap.above / 2 + 0.04 * MM * (falling == 1), _UNPROVEN / max(proof, 1.0) ** 1.5)
    a, b, up = left.line.direction, right.line.direction, 1j * gap.middle.direction
    kind = BUTT if (width < MAX_GAP) & (not flanked) else ROOTLESS
    return Reading(kind, support, doubt, gap.middle.origin, width, gap.step, a, b, up), proof


@compiled
def _read_break(
    outline: Outline, faces: list[Face], before: int, after: int, support: float, wanted: int
) -> tuple[Reading, float, float]:
    """The break between two nodes: its reading, its proof, and how much of it is empty."""
    gap = measure_break(outline, faces, before, after)
    step, reading, proof = abs(gap.step), no_joint(FLAT, support), 0.0
    tall = (step > MAX_MISMATCH) & ((gap.opening < step) | (step > 2 * MM))
    thin = step > 0.3 * MM if wanted == LAP else (step > 0.85 * MM) & (gap.opening < _MIN_GAP)
    if (tall | thin) & ((wanted != BUTT) | (step > 3 * MM)):
        lower = faces[outline.owners[before if gap.step > 0 else after]]
        reading, proof = _lap(outline, gap, lower, support)
    elif (gap.plate > _MIN_PLATE) & (abs(faces[0].slope) < _MAX_TILT_DEG):
        flanked = False
        for face in faces:
            sloping = (15 < abs(face.slope - faces[0].slope) < 80) & (face.length > 1.5 * MM)
            flanked |= sloping & (before - 4 <= face.first) & (face.last <= after + 4)
        flanked &= (gap.deep > 0.6 * MM) & (gap.width > 1.5 * MM) & (wanted != BUTT)
        flanked |= (step > MAX_MISMATCH) & (gap.seen - gap.deep > gap.width / 2)
        reading, proof = _butt(gap, support, flanked)
    return reading, proof, gap.width - gap.seen


@compiled
def _is_spatter(outline: Outline, top: Line, before: int, after: int, width: float) -> bool:
    """Whether a short break in one face is mostly metal that lies on it."""
    raised = 0
    for k in range(before + 1, after):
        raised += local(top, outline.nodes[k]).imag > 0
    filled = (raised + 1) * outline.stride * outline.pitch > 0.85 * width
    return filled & (width < _MIN_TACK)


@compiled
def _breaks(
    outline: Outline, faces: list[Face], plates: Array
) -> tuple[list[tuple[int, int]], int]:
    """The nodes beside each break, those between two faces first, and the count of all flaws."""
    nodes, owners, pitch = outline.nodes, outline.owners, outline.stride * outline.pitch
    found: list[tuple[int, int]] = []
    before, flaws, along = -1, 0, faces[0].line.direction.conjugate()
    for after in range(len(nodes)):
        if plates[owners[after]]:
            width = ((nodes[after] - nodes[before]) * along).real * (before >= 0)
            flaws += width > 3.2 * pitch
            if (before >= 0) & (owners[after] != owners[before]):
                found.insert(0, (before, after))
            elif width > max(_MIN_GAP, 2.5 * pitch) and not _is_spatter(
                outline, faces[owners[after]].line, before, after, width
            ):
                found.append((before, after))
            before = after
    return found, flaws


@compiled
def level_joint(outline: Outline, faces: list[Face], plates: Array, wanted: int) -> Reading:
    """The one break in the plates' tops that is a joint."""
    support, whole = 0.0, outline.share_returned > 0.6
    for k in range(len(faces)):
        support += plates[k] * faces[k].support
    best, proof, rank, rival = no_joint(FLAT if whole else EDGE, support), 0.0, 0.0, 0.0
    (breaks, flaws), voids, empty = _breaks(outline, faces, plates), 0, False
    for before, after in breaks:
        if proof > _PROVEN and outline.owners[before] == outline.owners[after]:
            break
        reading, proven, void = _read_break(outline, faces, before, after, support, wanted)
        ranked = proven * (1 if proven >= 1 else 0.1) + 0.1 * (proven > 0) * min(void / MM, 3.0)
        voids += void > _MIN_GAP
        apart = abs((reading.center - best.center).real) > 4 * MM
        rival = max(rival, min(proof, proven) * apart)
        if (ranked > rank) | ((rank == 0) & (reading.outcome > best.outcome)):
            best, proof, rank, empty = reading, proven, ranked, void > _MIN_GAP
    # Less proof does for the only void, and none for the only fault of any kind.
    lone = (flaws == 1) | (empty & (voids == 1) & ((proof > 0.6) | (wanted == BUTT)))
    lone &= whole & (best.gap > 1.15 * _MIN_GAP)
    if (best.outcome == BUTT) & (proof < 1) & (not lone):
        return no_joint(DROPOUT, support)
    return no_joint(SEVERAL, support) if rival > max(0.8 * proof, 2.0) else best
