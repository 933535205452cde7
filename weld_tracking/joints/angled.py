"""Joints whose two faces meet at an angle: V grooves, fillets, corners, and laps seen aslant."""

import math
from typing import NamedTuple

from weld_tracking.joints.lines import MM, Line, Point, compiled, crossing, local, normalized, size
from weld_tracking.joints.outline import (
    GHOST,
    LONGEST_GHOST,
    Face,
    Outline,
    is_outermost,
    line_near,
)
from weld_tracking.joints.reading import (
    CORNER,
    COVERED,
    FILLET,
    LAP,
    MAX_MISMATCH,
    NOTHING,
    V_GROOVE,
    Reading,
    no_joint,
)
from weld_tracking.joints.v_root import among_reflections, find_root

_REACH = 6 * MM
"""How far a face may stop short of the joint, where a gap, shadow or reflection hides the rest."""

_FIT = 8 * MM
_MIN_STEP = 0.8 * MM
_MIN_LEG = 1.5 * MM
_TALLEST = 7 * MM
_RAGGED = 6
_DOUBT_PER_NODE = 0.01 * MM


class _Pair(NamedTuple):
    """Two faces that may be the sides of a joint.

    Attributes:
        left: The one at lesser x.
        right: The other.
        vertex: Where their lines meet.
        turn: Degrees from the one to the other; positive for a hollow.
        tilt: Their mean slope.
        short: The most by which one stops short of the vertex.
        overrun: The most by which one runs past it, as a base does under a web that stands off.
        leg: From the vertex to the nearer of their outer ends.
        stretch: The most by which one must be drawn out, as a share of its length.
        before: The index of the plate's top that leads to the left face, or -1.
        after: Likewise, from the right face.
    """

    left: Face
    right: Face
    vertex: Point
    turn: float
    tilt: float
    short: float
    overrun: float
    leg: float
    stretch: float
    before: int
    after: int


class _Opening(NamedTuple):
    """What lies between two faces.

    Attributes:
        width: From the end of one to the start of the other.
        level: The share of that in which the surface runs straight across.
        sag: The share in which it sags toward the vertex, joined to both faces.
        bulge: The share in which it bulges out.
        smooth: The share that has an unbroken surface at any height.
        ragged: How many nodes above the vertex jump about, as reflections do.
    """

    width: float
    level: float
    sag: float
    bulge: float
    smooth: float
    ragged: int


@compiled
def _top(faces: list[Face], flank: Face, way: int) -> int:
    """The index of the face that meets a flank's outer end in a plate's edge, or -1."""
    outer = flank.end if way > 0 else flank.start
    for index in range(len(faces)):
        top = faces[index]
        if 15 < way * (flank.slope - top.slope) < 105 and abs(top.slope) < 65:
            edge = crossing(top.line, flank.line)
            near, far = (top.start, top.end) if way > 0 else (top.end, top.start)
            unseen = size(edge - outer) + max(way * (near - edge).real, 0.0)
            inside = way * (outer - edge).real > 1 * MM
            reach = min(4 * MM, 1.5 * flank.length, 2 * top.length)
            if unseen < reach and not inside and way * (far - edge).real > 0.5 * MM:
                return index
    return -1


@compiled
def _pair(faces: list[Face], left: Face, right: Face) -> _Pair:
    turn, vertex = right.slope - left.slope, crossing(left.line, right.line)
    on_left = local(Line(left.end, left.line.direction), vertex).real
    on_right = -local(Line(right.start, right.line.direction), vertex).real
    before, after = (_top(faces, left, -1), _top(faces, right, 1)) if turn > 0 else (-1, -1)
    if min(before, after) >= 0 and 12 < abs(faces[before].slope - faces[after].slope) < 75:
        before, after = (before, -1) if before < after else (-1, after)  # the lesser is no top
    leg = min(left.length + on_left, right.length + on_right)
    stretch = max(max(on_left / left.length, on_right / right.length), 0.0)
    short, overrun, tilt = max(on_left, on_right), -min(on_left, on_right), left.slope + turn / 2
    return _Pair(left, right, vertex, turn, tilt, short, overrun, leg, stretch, before, after)


@compiled
def _between(outline: Outline, left: Face, right: Face, vertex: Point) -> _Opening:
    """What lies between two faces."""
    nodes, width = outline.nodes, size(right.start - left.end)
    chord = Line(left.end, normalized(right.start - left.end))
    depth, level, sag, bulge, smooth = local(chord, vertex).imag, 0.0, 0.0, 0.0, 0.0
    share = outline.stride * outline.pitch / max((right.start - left.end).real, outline.pitch)
    ragged = 0
    for k in range(left.last + 1, right.first):
        height = local(chord, nodes[k]).imag
        bend = abs((nodes[k - 1] + nodes[k + 1] - 2 * nodes[k]).imag)
        ragged += bend > 2 * outline.tolerance and height > depth
        if outline.owners[k] != GHOST and size(nodes[k + 1] - nodes[k]) < 0.3 * MM:
            smooth += share
            if abs(height) < outline.tolerance:
                level += share
            elif max(0.8 * depth, -0.6 * width) < height < 0:
                sag += share
            elif max(depth, 0.0) < height < max(depth, 0.0) + 0.7 * width:
                bulge += share
    jumps = size(nodes[left.last + 1] - left.end), size(nodes[right.first - 1] - right.start)
    return _Opening(width, level, sag * (max(jumps[0], jumps[1]) < 0.4 * MM), bulge, smooth, ragged)


@compiled
def _kind(faces: list[Face], pair: _Pair, wanted: int) -> int:
    """What a pair would be, by its angle and by the tops that come before and after it."""
    before, after = faces[pair.before], faces[pair.after]
    if pair.turn < 0:
        return CORNER
    if min(pair.before, pair.after) < 0 and wanted in (V_GROOVE, FILLET, LAP):
        return wanted  # with a top out of sight, these look alike
    stepped_left = pair.before >= 0 and abs(before.slope - pair.right.slope) < 12
    stepped_right = pair.after >= 0 and abs(after.slope - pair.left.slope) < 12
    if stepped_left or stepped_right:
        step = local((before if stepped_left else after).line, pair.vertex).imag
        return NOTHING if step > -_MIN_STEP else LAP if stepped_left != stepped_right else FILLET
    top = (pair.before >= 0) * before.length + (pair.after >= 0) * after.length
    return V_GROOVE if top > _MIN_LEG or pair.turn > 108 else FILLET


@compiled
def _has_shape(pair: _Pair, kind: int, askew: float) -> bool:
    """Whether a pair has a joint's sizes and angles. A top lies ``askew`` degrees to its tilt."""
    steep, shallow = abs(pair.turn) / 2 + abs(pair.tilt), abs(pair.turn) / 2 - abs(pair.tilt)
    if kind == V_GROOVE:
        # Less is the broken edges of a butt joint.
        mouth = 2 * pair.leg * math.cos(math.radians(pair.turn) / 2)
        bevelled = (max(pair.left.length, pair.right.length) > _MIN_LEG) & (mouth > _MIN_LEG)
        upright = bevelled & (abs(pair.tilt) < 30) & (shallow > 12) & (not askew > 25)
        most = 6 if min(pair.before, pair.after) >= 0 else 2.5
        return (
            upright & (pair.leg > _MIN_LEG) & (pair.overrun < MAX_MISMATCH) & (pair.stretch < most)
        )
    long_enough = pair.leg > (_MIN_LEG if max(pair.before, pair.after) < 0 else _MIN_STEP)
    if kind == CORNER:  # and neither the side of a plate, nor half of a groove
        shaped = (steep < 70) & (shallow > 18) & (pair.overrun < 0.5 * MM)
    else:
        shaped = (
            (pair.turn < 115) & (pair.overrun < 3 * MM) & (kind != LAP or pair.short < 2.5 * MM)
        )
        # Two reflections, one at each end of a long face, look like the plates of a tall lap.
        wall, base = (pair.left, pair.right) if pair.before >= 0 else (pair.right, pair.left)
        shaped &= (kind != LAP) | (wall.length < _TALLEST) | (base.length > LONGEST_GHOST)
        # A reflection that happens to touch a plate makes a short leg, with the plate face on.
        square = (abs(pair.tilt) < 22) & (pair.turn > 70)
        shaped &= (max(pair.before, pair.after) >= 0) | (pair.leg > LONGEST_GHOST) | square
    return shaped & long_enough & (pair.stretch < 2.5) & (kind != NOTHING)


@compiled
def _overshoot(faces: list[Face], pair: _Pair) -> float:
    """How far a lap's wall or its top runs past their edge, as it does if one is a reflection."""
    top = faces[max(pair.before, pair.after)]
    wall, way = (pair.left, -1) if pair.before >= 0 else (pair.right, 1)
    brink, outer = (top.end, wall.start) if way < 0 else (top.start, wall.end)
    edge = local(Line(brink, top.line.direction), crossing(top.line, wall.line))
    return max(way * edge.real, local(top.line, outer).imag)


@compiled
def _measure(
    outline: Outline,
    faces: list[Face],
    pair: _Pair,
    kind: int,
    opening: _Opening,
    rounded: bool,
    support: float,
) -> Reading:
    """The joint that a pair makes."""
    left, right, grooved = pair.left, pair.right, min(pair.before, pair.after) >= 0
    a = line_near(outline, left.line, left.last, -1, min(_FIT, 0.85 * left.length))[0]
    b = line_near(outline, right.line, right.first, 1, min(_FIT, 0.85 * right.length))[0]
    shiny = kind == V_GROOVE and opening.ragged >= _RAGGED
    if shiny:
        a, b = among_reflections(outline, left, right, pair.vertex)
    if kind == LAP and abs(pair.turn - 90) < 2 + 8 * MM / pair.leg:  # the step has few nodes
        a = Line(a.origin, -1j * b.direction) if pair.before >= 0 else a
        b = Line(b.origin, 1j * a.direction) if pair.after >= 0 else b
    center, gap, mismatch, longer = crossing(a, b), 0.0, math.nan, math.nan
    doubt = (0.3 if grooved else 0.6) * outline.tolerance * pair.stretch
    for face, end in ((left, left.end), (right, right.start)):
        # A short face that stands apart from the joint may be a reflection.
        apart = max(size(end - center) - 1 * MM, 0.0) * (kind != V_GROOVE)
        doubt += 0.08 * apart * (face.support * outline.stride * outline.pitch < 2 * MM)
    if kind == LAP and max(pair.before, pair.after) >= 0:
        doubt += max(_overshoot(faces, pair) - 0.15 * MM, 0.0)
    if kind == CORNER:
        empty = opening.level + opening.sag + opening.bulge < 0.5
        gap = opening.width * (empty and opening.width > 3 * outline.stride * outline.pitch)
    elif kind != V_GROOVE:
        gap = max(pair.short, 0.0) * (pair.overrun > 0.1 * MM)
    else:
        if grooved:
            before, after = faces[pair.before].line, faces[pair.after].line
            along = normalized(before.direction + after.direction)
            mismatch = local(Line(crossing(before, a), along), crossing(after, b)).imag
            if abs(mismatch) < 2 * MAX_MISMATCH:
                longer = mismatch / abs((b.direction * along.conjugate()).imag)
        if not rounded:
            center, gap, hidden = find_root(outline, left, right, a, b, longer, shiny)
            doubt += hidden
        support += opening.level * (right.first - left.last)
    normal = 1j * normalized(a.direction + b.direction)
    return Reading(kind, support, doubt, center, gap, mismatch, a.direction, b.direction, normal)


@compiled
def _read(outline: Outline, faces: list[Face], pair: _Pair, wanted: int) -> Reading:
    """Read a pair as the two sides of a joint, unless they are pieces of a curve."""
    left, right, kind = pair.left, pair.right, _kind(faces, pair, wanted)
    top = max(pair.before, pair.after) if kind == V_GROOVE else -1
    askew = abs(faces[top].slope - pair.tilt) if top >= 0 else math.nan
    askew = 90.0 if top >= 0 and abs(faces[top].slope) > 28 else askew
    ends_left = pair.before >= 0 or is_outermost(outline, left, -1)
    ends_right = pair.after >= 0 or is_outermost(outline, right, 1)
    whole = (ends_left & ends_right) | (askew < 3)  # or too even to be chance
    if not (whole & (pair.short < _REACH) & _has_shape(pair, kind, askew)):
        return no_joint(NOTHING, 0.0)

    opening, flat_root = _between(outline, left, right, pair.vertex), False
    support = float(left.support + right.support)
    for k in range(len(faces)):
        face = faces[k]
        outside = (face.last < left.first + 4) | (right.last - 4 < face.first)
        like_top = (top >= 0) & outside & (abs(face.slope - faces[top].slope) < 6)
        support += face.support * ((k == pair.before) | (k == pair.after) | like_top)
        between = (left.last - 4 < face.first) & (face.last < right.first + 4)
        flat_root |= (
            between & (abs(face.slope - pair.tilt) < 10) & (face.length > 0.75 * opening.width)
        )
    astride = (opening.width > 1.5 * MM) & (pair.overrun < -0.5 * MM)
    if astride & (opening.level + opening.bulge > 0.85) & (opening.bulge > 0.5):
        return no_joint(COVERED, 0.97 * support)
    filled = opening.level + opening.sag > 0.5
    rounded = filled & (opening.sag > 0.25) & (not flat_root)
    least = 0.3 if kind == V_GROOVE else 0.7  # spatter in a fillet's root rounds it a little
    floored = rounded | (filled & (pair.turn > 135))
    floored &= opening.width > least * min(left.length, right.length)
    floored |= (opening.smooth > 0.6) & (opening.width > 1.2 * max(left.length, right.length))
    if floored & (pair.turn > 0):
        return no_joint(NOTHING, 0.0)
    return _measure(outline, faces, pair, kind, opening, rounded, support)


@compiled
def angled_joint(outline: Outline, faces: list[Face], wanted: int) -> Reading:
    """The best reading of any two faces that meet at an angle."""
    best, most = no_joint(NOTHING, 0.0), 0.0
    for left in faces:
        for right in faces:
            turn = right.slope - left.slope
            in_order = left.last < min(right.first + 8, right.last) and left.first < right.first
            if in_order and (50 < turn < 145 or -125 < turn < -55):
                reading = _read(outline, faces, _pair(faces, left, right), wanted)
                merit = reading.support - reading.doubt / _DOUBT_PER_NODE
                if merit > most:
                    best, most = reading, merit
    return best
