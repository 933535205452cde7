"""A break in the plates' tops, measured from the two edges beside it."""

from typing import NamedTuple

from weld_tracking.joints.lines import MM, Line, Point, compiled, local, normalized
from weld_tracking.joints.outline import Face, Outline, last_on_line, line_near

SCRATCH_DEPTH = 0.4 * MM
_FIT = 4 * MM
_CLOSE_FIT = 1.8 * MM  # holds less of a plate's waviness, and more of its noise
_ROUNDING = 0.7 * MM
_MIN_VOID = 0.15 * MM


class Edge(NamedTuple):
    """Where a plate ends.

    Attributes:
        point: Above the furthest of its returns, level with its top.
        line: Its top.
        plate: How much of it was fitted.
        rough: The scatter of that fit.
        fall: How far the surface falls away before it is lost; zero for a sharp edge.
        walled: Whether it falls steeply, and further than a scratch is deep.
        last: The index of its last return.
    """

    point: Point
    line: Line
    plate: float
    rough: float
    fall: float
    walled: bool
    last: int


class Break(NamedTuple):
    """What lies between two stretches of the plates' tops.

    Attributes:
        left: The edge at lesser x.
        right: The other edge.
        middle: Along the plates, from midway between those.
        width: From edge to edge, along the plates.
        step: How much higher the right edge is.
        jump: Likewise, by the few nodes beside it alone.
        opening: The width, or less if the sensor sees less of it.
        plate: The length that was fitted on the shorter side.
        seen: How much of the width has returns.
        above: How much has returns above the plates.
        deep: How much has returns from deeper than a scratch.
    """

    left: Edge
    right: Edge
    middle: Line
    width: float
    step: float
    jump: float
    opening: float
    plate: float
    seen: float
    above: float
    deep: float


@compiled
def plate_edge(outline: Outline, face: Face, node: int, beyond: int, way: int) -> Edge:
    """Follow a plate from near its last node, round any rounding, toward the node ``beyond``."""
    returns, tolerance = outline.returns, max(3 * outline.noise, 0.015 * MM)
    wide, count, rough = line_near(outline, face.line, node, -way, _FIT)
    line, close, _ = line_near(outline, wide, node, -way, _CLOSE_FIT)
    line = line if close > max(count // 3, 12) else wide
    last = last_on_line(outline, line, 0.0, node, beyond, way)
    at = local(line, returns[last])
    reach, fall, steps, k, missed = way * at.real, 0.0, 0, last + way, 0
    furthest = reach + 1.5 * _ROUNDING
    while (k >= 0) & (k < len(returns)) & (missed < 4) & (at.imag > -_ROUNDING):
        point, aside = local(line, returns[k]), abs((returns[k] - returns[last]).real)
        if (aside > 0.04 * MM + 2.5 * outline.pitch) | (way * point.real > furthest):
            break
        drop, missed = at.imag - point.imag, missed + 1
        if (drop > -tolerance) & (drop < tolerance + 5 * aside) & (point.imag < tolerance):
            if point.imag > tolerance - fall + 0.03 * MM:
                break  # the far side of a shallow mark
            at, last, steps, missed = point, k, steps + 1, 0
            if -point.imag > fall - tolerance:
                reach, fall = max(reach, way * point.real), max(fall, -point.imag)
        k += way
    fall *= (steps >= 2) & (fall > 1.5 * tolerance)
    point = line.origin + line.direction * way * (reach + outline.pitch / 2)
    plate = min(1.15 * count * outline.stride * outline.pitch / line.direction.real, face.length)
    walled = (fall > SCRATCH_DEPTH) & (fall > 5 * (reach - furthest + 1.5 * _ROUNDING))
    return Edge(point, wide, plate, rough, fall, walled, last)


@compiled
def _up_to_void(outline: Outline, edge: Edge, brink: int, way: int) -> Edge:
    """An edge, drawn out to the last return before a void, past spatter or a dropout on it."""
    top = Line(edge.point, edge.line.direction)
    end = local(top, outline.returns[brink])
    midway = local(top, outline.returns[(edge.last + brink) // 2])
    floor = (end.imag < -SCRATCH_DEPTH) & (abs((end - midway).imag) < 0.1 * MM)
    if floor | (max(abs(end.imag), abs(end.real)) > 1.6 * _ROUNDING) | (way * end.real < 0.03 * MM):
        return edge
    point = top.origin + top.direction * end.real
    return Edge(point, edge.line, edge.plate, edge.rough, edge.fall, edge.walled, brink)


@compiled
def _height(outline: Outline, line: Line, node: int, way: int) -> float:
    """The median height above a line of three nodes, from one on."""
    nodes, last = outline.nodes, len(outline.nodes) - 1
    a, b = local(line, nodes[node]).imag, local(line, nodes[min(max(node + way, 0), last)]).imag
    c = local(line, nodes[min(max(node + 2 * way, 0), last)]).imag
    return max(min(a, b), min(max(a, b), c))


@compiled
def measure_break(outline: Outline, faces: list[Face], before: int, after: int) -> Break:
    """Measure the break between two nodes on the plates' tops."""
    first = plate_edge(outline, faces[outline.owners[before]], before, after, 1)
    second = plate_edge(outline, faces[outline.owners[after]], after, before, -1)
    void, brinks = _MIN_VOID, (first.last, second.last)
    for k in range(first.last, second.last):
        hole = (outline.returns[k + 1] - outline.returns[k]).real
        if hole > void:
            void, brinks = hole, (k, k + 1)
    left = _up_to_void(outline, first, brinks[0], 1)
    right = _up_to_void(outline, second, brinks[1], -1)
    along, chord = normalized(left.line.direction + right.line.direction), right.point - left.point
    middle, across = Line(left.point + chord * 0.5, along), chord * along.conjugate()
    width, step, pitch = across.real, across.imag, outline.pitch / along.real
    seen = above = deep = 0.0
    for k in range(left.last + 1, right.last):
        height = local(middle, outline.returns[k]).imag
        seen += pitch
        above += pitch * (height > abs(step) / 2 + outline.tolerance)
        deep += pitch * (height < -abs(step) / 2 - SCRATCH_DEPTH)
    opening, plate = min(width, chord.real), min(left.plate, right.plate)
    jump = _height(outline, middle, after, 1) - _height(outline, middle, before, -1)
    return Break(left, right, middle, width, step, jump, opening, plate, seen, above, deep)
