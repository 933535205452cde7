"""The root of a V groove, where gaps, shadows and reflections all end the flanks early."""

import math

from weld_tracking.joints.lines import (
    MM,
    Line,
    Point,
    compiled,
    crossing,
    foot,
    local,
    normalized,
    refit,
    size,
)
from weld_tracking.joints.mouth import Mouth
from weld_tracking.joints.outline import Face, Outline, last_on_line
from weld_tracking.joints.reading import MAX_MISMATCH, NOTHING, V_GROOVE, Reading, no_joint

_ALIKE = 0.12 * MM
_STEEP = math.cos(math.radians(70))
_MIN_STUB = 5
_MAX_ROOT_GAP = 2.5 * MM


@compiled
def among_reflections(
    outline: Outline, left: Face, right: Face, vertex: Point
) -> tuple[Line, Line]:
    """Refit a V's flanks right down to the root, where few returns are true but they count most."""
    a, b, middle = left.line, right.line, left.last
    while middle < right.first and outline.nodes[middle].real < vertex.real:
        middle += 1
    for slack in (4.0, 3.0, 2.0, 1.5):
        a = refit(a, outline.nodes, left.first, middle, slack * outline.tolerance)[0]
        b = refit(b, outline.nodes, middle, right.last, slack * outline.tolerance)[0]
    return a, b


@compiled
def _end(outline: Outline, flank: Face, line: Line, beyond: int, way: int) -> Point:
    """Where a flank ends, followed from near its last node: half a sample past its last return."""
    node = flank.last if way > 0 else flank.first
    last = outline.returns[last_on_line(outline, line, flank.scatter, node, beyond, way)]
    return foot(line, last) + line.direction * (way * outline.pitch / 2 / line.direction.real)


@compiled
def _against(outline: Outline, vertex: Point, a: Line, b: Line, near: int, reach: float) -> float:
    """How far past the vertex the returns change from the left flank's line to the right one's.

    In a closed root, the lower plate's flank runs on under the edge of the higher one.
    """
    returns, tolerance = outline.returns, max(3 * outline.noise, 0.02 * MM)
    count, score, best, change = int((reach + 1 * MM) / outline.pitch), 0.0, -math.inf, 0.0
    for k in range(max(near - count, 0), min(near + count, len(returns) - 1)):
        if abs(returns[k].real - vertex.real) < reach:
            off_a = min(abs(local(a, returns[k]).imag) / a.direction.real, tolerance)
            score += min(abs(local(b, returns[k]).imag) / b.direction.real, tolerance) - off_a
            if score > best:
                best, change = score, returns[k].real + outline.pitch / 2 - vertex.real
    return change


@compiled
def find_root(
    outline: Outline, left: Face, right: Face, a: Line, b: Line, longer: float, shiny: bool
) -> tuple[Point, float, float]:
    """The middle and the width of a V's root gap, and the doubt about them.

    Like plates have like flanks, so the one that starts ``longer`` from the vertex ends that much
    sooner, unless both were cut to one depth. A dropout or a shadow can only cut a flank short,
    so where the two disagree, the longer one is believed.
    """
    vertex, doubt = crossing(a, b), 0.0
    on_left = local(Line(_end(outline, left, a, right.first + 5, 1), a.direction), vertex).real
    on_right = local(Line(vertex, b.direction), _end(outline, right, b, left.last - 5, -1)).real
    closed = on_left + on_right < _ALIKE and min(on_left, on_right) < _ALIKE / 3
    if closed:
        near = (left.last + right.first) * outline.stride // 2
        overrun = -min(on_left * a.direction.real, on_right * b.direction.real)
        change = _against(outline, vertex, a, b, near, max(overrun, 0.0) + _ALIKE / 2)
        on_left, on_right = -change / a.direction.real, change / b.direction.real
        if abs(change) < _ALIKE / 8:
            return vertex, 0.0, 0.0
    uneven, rise = on_right - on_left, (b.direction - a.direction).imag / 2
    if math.isnan(longer):
        longer = uneven * (abs(uneven) * rise < MAX_MISMATCH)
        doubt = min(abs(uneven) / 4, 0.1 * MM)
    skewed = 2 * (on_right * b.direction.real - on_left * a.direction.real)  # even along the rays
    if min(abs(uneven), abs(uneven - longer), abs(skewed)) > _ALIKE:
        on_left, on_right = min(on_left, on_right - longer), min(on_right, on_left + longer)
        doubt += 0.04 * MM
    if (closed or on_left + on_right < 0) and uneven * longer > longer * longer / 3:
        on_left, on_right = -longer / 2, longer / 2  # the plates touch, and cannot overlap
    ends = vertex - on_left * a.direction, vertex + on_right * b.direction
    root = Line((ends[0] + ends[1]) * 0.5, normalized(a.direction + b.direction))
    gap, in_the_way = max(2 * local(root, ends[1]).real, 0.0), 0
    floor = abs(local(root, ends[1]).imag) + 2 * outline.tolerance
    bottom = local(root, vertex).imag - 0.3 * MM
    for k in range(left.last + 1, right.first):
        point = local(root, outline.nodes[k])
        ragged = abs((point - local(root, outline.nodes[k + 1])).imag) > outline.tolerance / 2
        in_the_way += abs(point.real) < 0.45 * gap - 0.04 * MM and point.imag > (
            bottom if ragged else floor
        )
    hidden = in_the_way > 1 + 0.25 * gap / (outline.stride * outline.pitch)
    if hidden or (shiny and gap < 0.6 * MM):
        return vertex, 0.0, min(size(root.origin - vertex) / 3, 0.06 * MM)
    return root.origin, gap, doubt


@compiled
def _far_flank(
    outline: Outline, mouth: Mouth, line: Line, start: int, stop: int
) -> tuple[Line, int]:
    """A line, as a mouth's top sees it, moved inward onto any stub of a flank; and that's nodes."""
    found, most = line, _MIN_STUB - 1
    for k in range(start, stop, 2):
        moved, count, total = Line(local(mouth.top, outline.nodes[k]), line.direction), 0, 0j
        if local(line, moved.origin).imag > -outline.tolerance:
            for other in range(start, stop):
                node = local(mouth.top, outline.nodes[other])
                on = (abs(local(moved, node).imag) < outline.tolerance / 2) & (node.imag < 0)
                count, total = count + on, total + node * on
        if count > most:
            found, most = Line(total * (1 / count), line.direction), count
    return found, most * (most >= _MIN_STUB)


@compiled
def half_seen_v(outline: Outline, faces: list[Face], mouth: Mouth) -> Reading:
    """A V with one flank too steep to see, or mostly hidden. That flank mirrors the other."""
    best, top = no_joint(NOTHING, 0.0), mouth.top
    for flank in faces:
        near = Line(local(top, flank.line.origin), flank.line.direction * top.direction.conjugate())
        way = 1 if near.direction.imag < 0 else -1
        own, edge = (mouth.left, mouth.right) if way > 0 else (mouth.right, mouth.left)
        inside = mouth.start - 4 < flank.first and flank.last < mouth.stop + 4
        bevel = 0.3 < near.direction.real < 0.8 and flank.length > 1.8 * MM
        if not (inside and bevel and abs(local(near, own).imag) < 0.25 * MM) or math.isnan(
            edge.real
        ):
            continue
        end = local(
            top, _end(outline, flank, flank.line, mouth.stop if way > 0 else mouth.start, way)
        )
        start, stop = (flank.last + 1, mouth.stop) if way > 0 else (mouth.start + 1, flank.first)
        far, stub = _far_flank(outline, mouth, Line(edge, near.direction.conjugate()), start, stop)
        other = crossing(far, Line(end + 1j * way * mouth.mismatch, 1 + 0j))
        gap, mirrored = way * (other - end).real, far.direction * top.direction
        filled = 0
        for k in range(start, stop):
            filled += local(far, local(top, outline.nodes[k])).imag > outline.tolerance
        empty = filled * outline.stride * outline.pitch < 0.15 * abs((edge - end).real)
        reaches = stub and local(Line(other, far.direction), far.origin).real * way < 1.2 * MM
        hidden = (empty and (stub or mirrored.real < _STEEP)) or reaches
        support = mouth.support + flank.support + stub
        if hidden and -0.25 * MM < gap < _MAX_ROOT_GAP and support > best.support:
            center, doubt = top.origin + top.direction * (end + other) * 0.5, 0.1 * MM + gap / 30
            a, b = (flank.line.direction, mirrored) if way > 0 else (mirrored, flank.line.direction)
            up = 1j * top.direction
            best = Reading(
                V_GROOVE, support, doubt, center, max(gap, 0.0), mouth.mismatch, a, b, up
            )
    return best
