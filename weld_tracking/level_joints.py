"""Joints between parallel surfaces: butts, laps seen from above, and steep-walled U grooves."""

from collections.abc import Iterator

import numpy as np

from weld_core.geometry import Array
from weld_tracking.faces import Face, Outline, make_face
from weld_tracking.joint import Joint

_MIN_GAP = 0.15e-3
_MAX_BUTT_GAP = 4e-3
_MAX_MISMATCH = 1.5e-3
_SCRATCH_DEPTH = 0.35e-3
_MIN_PLATE = 1e-3
_EDGE_FIT = 5e-3


def _lap(outline: Outline, left: Face, right: Face, wanted: str) -> Joint | None:
    step = left.height(right.start)
    lower, edge = (left, right.start) if step > 0 else (right, left.end)
    opening = ((right.start - left.end) / lower.direction).real
    thin = wanted == "lap" or (abs(step) > 0.8e-3 and opening < _MIN_GAP)
    if abs(step) < (0.3e-3 if thin else _MAX_MISMATCH) or abs(opening) > abs(step) + 1e-3:
        return None
    confidence = (len(left.members) + len(right.members)) / len(outline.points)
    return Joint("lap", lower.foot(edge), 0.0, None, confidence)


def _opening(outline: Outline, tops: Array, along: Array, at: int) -> tuple[float, Joint] | None:
    """Judge the break after ``tops[at]``: how strongly it suggests a joint, and that joint."""
    first, last = np.searchsorted(along, (along[at] - _EDGE_FIT, along[at + 1] + _EDGE_FIT))
    if at - first < 4 or last - at < 6:
        return None
    left = make_face(outline.points, tops[first : at + 1])
    right = make_face(outline.points, tops[at + 1 : last])
    if min(left.length, right.length) < _MIN_PLATE:
        return None
    # One line through both plates can miss their very edges, which each plate's own line finds.
    between = outline.points[tops[at] : tops[at + 1] + 1]
    on_top = np.minimum(abs(left.height(between)), abs(right.height(between))) < outline.tolerance
    on_top[[0, -1]] = True
    edges = np.flatnonzero(on_top)
    steps = np.diff(between[edges].real)
    voids = np.flatnonzero(steps >= min(steps.max(), _MIN_GAP / 2))
    before, after = edges[voids[0]], edges[voids[-1] + 1]
    near, far = left.foot(between[before]), right.foot(between[after])
    center, width = (near + far) / 2, ((far - near) / left.direction).real
    step = (left.height(far) - right.height(near)) / 2
    inside = (between[before + 1 : after] - center) / left.direction
    heights, spacing = inside.imag, _EDGE_FIT / len(left.members)
    filled = len(inside) * spacing > 0.6 * width
    deep = heights < -_SCRATCH_DEPTH - abs(step) / 2
    stepped = abs(step) > outline.tolerance
    if (heights > outline.tolerance + abs(step) / 2).sum() * spacing > 0.3 * width:
        return None  # spatter or a tack weld
    if filled and deep.mean() < 0.2 and not stepped:
        return None  # a scratch

    confidence = len(tops) / len(outline.points)
    if width > _MAX_BUTT_GAP:
        middle = heights[deep & (np.abs(inside.real) < width / 8)]
        level = float(np.median(middle)) if len(middle) else np.inf
        on_floor = (np.abs(heights - level) < 0.3e-3).sum()
        if on_floor * spacing < 0.3 * width:
            return None
        center += 1j * left.direction * level
        confidence += on_floor / len(outline.points)
        return width, Joint("u_groove", center, 0.0, step, confidence)
    # A dropout on a plain plate has neither a step nor returns from below the surface.
    certain = stepped or (heights < -outline.tolerance).sum() >= 2
    if not certain:
        return width, Joint("butt", center, width, step, confidence / 2)
    return 4 * (width + abs(step)), Joint("butt", center, width, step, confidence)


def _butt(outline: Outline, plates: list[Face]) -> Joint | None:
    """The one break in a level surface that stands out from its dropouts."""
    tops = np.sort(np.concatenate([face.members for face in plates]))
    along = (outline.points[tops] / plates[0].direction).real
    widths = np.diff(along)
    breaks = {int(at) for at in np.argsort(widths)[-4:] if widths[at] >= _MIN_GAP / 2}
    breaks |= {int(np.searchsorted(tops, face.members[-1])) for face in plates} - {len(tops) - 1}
    judged = filter(None, (_opening(outline, tops, along, at) for at in breaks))
    ranked = sorted(judged, key=lambda entry: -entry[0])
    if not ranked or ranked[0][0] < _MIN_GAP:
        return None
    return None if len(ranked) > 1 and ranked[0][0] < 1.5 * ranked[1][0] else ranked[0][1]


def level_joints(outline: Outline, wanted: str) -> Iterator[Joint | None]:
    """Try the best supported face, with the faces parallel to it, as the top of the plates."""
    main, *others = outline.faces
    limit = 2 * _MAX_MISMATCH if wanted == "butt" else _MAX_MISMATCH
    plates = [main]
    for face in others:
        if abs(main.turn_to(face)) < 12 and face.length > _MIN_PLATE:
            left, right = sorted((main, face), key=lambda f: f.start.real)
            yield _lap(outline, left, right, wanted)
            if abs(left.height(right.start) - right.height(left.end)) / 2 < limit:
                plates.append(face)
    yield _butt(outline, plates)
