"""The root of a V groove, where gaps, shadows and reflections all end the flanks early."""

import math

from weld_tracking.joints.lines import (
    MM,
    Line,
    Point,
    compiled,
    crossing,
    local,
    normalized,
    refit,
    size,
)
from weld_tracking.joints.outline import Face, Outline, last_on_line
from weld_tracking.joints.reading import MAX_MISMATCH

_ALIKE = 0.12 * MM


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
def _short_of(outline: Outline, line: Line, vertex: Point, node: int, stop: int, way: int) -> float:
    """How far a flank, followed from near its last node, stops short of the vertex."""
    last = last_on_line(outline, line, node, stop, way)
    return way * (local(line, vertex).real - local(line, outline.returns[last]).real)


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
    on_left = _short_of(outline, a, vertex, left.last, right.first, 1)
    on_right = _short_of(outline, b, vertex, right.first, left.last, -1)
    if max(on_left, on_right) < _ALIKE / 2 and abs(on_right - on_left) < _ALIKE:
        return vertex, 0.0, 0.0
    uneven = on_right - on_left
    if math.isnan(longer):
        longer, doubt = uneven * (abs(uneven) < MAX_MISMATCH), min(abs(uneven) / 4, 0.1 * MM)
    skewed = 2 * (on_right * b.direction.real - on_left * a.direction.real)  # even along the rays
    if min(abs(uneven), abs(uneven - longer), abs(skewed)) > _ALIKE:
        on_left, on_right = min(on_left, on_right - longer), min(on_right, on_left + longer)
        doubt += 0.04 * MM
    ends = vertex - on_left * a.direction, vertex + on_right * b.direction
    root = Line((ends[0] + ends[1]) * 0.5, normalized(a.direction + b.direction))
    gap, in_the_way = max(2 * local(root, ends[1]).real, 0.0), 0
    floor = abs(local(root, ends[1]).imag) + 2 * outline.tolerance
    bottom = local(root, vertex).imag - 0.3 * MM
    for k in range(left.last + 1, right.first):
        point = local(root, outline.nodes[k])
        ragged = abs((point - local(root, outline.nodes[k + 1])).imag) > outline.tolerance / 2
        in_the_way += abs(point.real) < 0.45 * gap and point.imag > (bottom if ragged else floor)
    hidden = in_the_way > 1 + 0.25 * gap / (outline.stride * outline.pitch)
    if hidden or (shiny and gap < 0.6 * MM):
        return vertex, 0.0, min(size(root.origin - vertex) / 3, 0.06 * MM)
    return root.origin, gap, doubt
