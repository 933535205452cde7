"""Joints whose two faces meet at an angle: grooves, fillets, corners, and laps seen aslant."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
from scipy.ndimage import median_filter

from weld_tracking.faces import Face, Outline, Point
from weld_tracking.joint import Joint

_REACH = 3.5e-3
"""How far a face may stop short of the joint, where a gap, shadow or reflection hides the rest."""


def _is_edge(first: Face, second: Face) -> bool:
    """Whether two faces, in order of x, meet in a plate's edge."""
    if not -110 < first.turn_to(second) < -15:
        return False
    edge = first.meets(second)
    return abs(edge - first.end) + abs(edge - second.start) < _REACH


def _covered(outline: Outline, left: Face, right: Face) -> bool:
    """Whether a tack weld bulges out between two faces and hides the joint."""
    chord = right.start - left.end
    if abs(chord) < 1e-3:
        return False
    local = (outline.points[left.members[-1] : right.members[0]] - left.end) / chord
    heights = local.imag[np.abs(local.real - 0.5) < 0.25] * abs(chord)
    apex = ((left.meets(right) - left.end) / chord).imag * abs(chord)
    return len(heights) > 10 and bool(np.mean(heights > max(apex / 2, 0) + 0.1e-3) > 0.9)


def _floor(outline: Outline, left: Face, right: Face) -> Point | None:
    """The middle of an unbroken surface that links the two flanks, if there is one."""
    between = outline.points[left.members[-1] : right.members[0] + 1]
    if (right.start - left.end).real < 1.2e-3 or len(between) < 12:
        return None
    heights = median_filter(between.imag, 7, mode="nearest")
    if np.abs(np.diff(heights)).max() > 0.4e-3:
        return None
    between = between.real + 1j * heights
    half_way = (left.end + right.start) / 2
    return complex(between[np.abs(((between - half_way) / (right.start - left.end)).real).argmin()])


def _root(
    outline: Outline, left: Face, right: Face, shorts: tuple[float, float], mismatch: float
) -> tuple[Point, float]:
    """Middle and width of the root gap of a V whose flanks stop short of meeting.

    Reflections also cut flanks short, but they leave returns behind, and a gap is empty.
    """
    vertex, chord = left.meets(right), left.direction + right.direction
    rise = abs(right.direction - left.direction) / 2
    local = (outline.points[left.members[-1] + 1 : right.members[0]] - vertex) / chord
    in_the_way = np.abs(local.real[local.imag * abs(chord) > min(shorts) * rise / 2])
    both = max(2 * in_the_way.min(initial=min(shorts) / 2), 0.0)
    # Beside an empty gap, the higher plate's flank ends sooner still, by the mismatch.
    sooner = 0.0 if len(in_the_way) else mismatch / rise
    on_left, on_right = (
        min(shorts[0], both + max(-sooner, 0)),
        min(shorts[1], both + max(sooner, 0)),
    )
    center = vertex + (on_right * right.direction - on_left * left.direction) / 2
    return center, max(on_left + on_right, 0.0) * abs(chord) / 2


def _hollow(outline: Outline, left: Face, right: Face, wanted: str) -> Joint | None:
    vertex, turn = left.meets(right), left.turn_to(right)
    short_left = ((vertex - left.end) / left.direction).real
    short_right = ((right.start - vertex) / right.direction).real
    before = next((face for face in outline.faces if _is_edge(face, left)), None)
    after = next((face for face in outline.faces if _is_edge(right, face)), None)
    faces = [face for face in (before, left, right, after) if face]
    confidence = sum(len(face.members) for face in faces) / len(outline.points)
    mismatch = before.height(after.start) if before and after else None
    opening = abs(right.start - left.end)

    if min(left.length + short_left, right.length + short_right) < 0.8e-3:
        return None  # a face that lies wholly past the vertex is the wall of a gap
    square = abs(turn - 90) < 12
    if wanted in ("fillet", "lap") or (wanted == "auto" and square and not (before and after)):
        if max(abs(short_left), abs(short_right)) > _REACH:  # a base plate runs on under a gap
            return None
        stepped = any(
            top and abs(top.turn_to(base)) < 12 for top, base in ((before, right), (after, left))
        )
        kind = wanted if wanted != "auto" else "lap" if stepped else "fillet"
        return Joint(kind, vertex, max(short_left, short_right, 0.0), None, confidence)

    if min(short_left, short_right) < -1e-3 or min(-left.slope, right.slope) < 15:
        return None
    if wanted != "v_groove" and (floor := _floor(outline, left, right)) is not None:
        return Joint("u_groove", floor, 0.0, mismatch, confidence)
    if opening > (3 if before and after else 1.5) * _REACH or wanted == "u_groove":
        return None
    center, gap = _root(outline, left, right, (short_left, short_right), mismatch or 0.0)
    return Joint("v_groove", center, gap, mismatch, confidence)


def _ridge(outline: Outline, left: Face, right: Face) -> Joint | None:
    vertex = left.meets(right)
    if min(left.length, right.length) < 2e-3 or max(left.slope, -right.slope) > 72:
        return None  # a face seen nearly edge on is the side of a plate
    if max(abs(vertex - left.end), abs(vertex - right.start)) > _REACH:
        return None
    confidence = (len(left.members) + len(right.members)) / len(outline.points)
    return Joint("corner", vertex, abs(right.start - left.end), None, confidence)


def angled_joints(outline: Outline, wanted: str) -> Iterator[Joint | None]:
    """Try each pair of faces as the two sides of a joint."""
    for left, right in permutations((f for f in outline.faces if f.length > 1e-3), 2):
        if left.end.real > right.start.real + 0.5e-3:
            continue
        turn = left.turn_to(right)
        if (40 < turn < 172 or -125 < turn < -55) and not _covered(outline, left, right):
            yield (
                _hollow(outline, left, right, wanted) if turn > 0 else _ridge(outline, left, right)
            )
