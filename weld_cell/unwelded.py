"""Every length of seam that a job leaves without a weld, and why."""

import numpy as np

from weld_cell.record import Left, Record, SeamRecord, rows
from weld_core.curves import nearest
from weld_core.seam import Seam

_END_SLACK_M = 0.005
_CAMERA_END_M = 0.008  # about a mask's width
_SMALL_SHARE = 0.05
_SCAN_END_M = 0.0015  # past the overrun, where a scan comes to rest


def _shown(entry: SeamRecord, stretch: Seam) -> float:
    """How much of a stretch the views showed. A second scan runs on past that, to find the end."""
    if not (entry.rescans_s and entry.found) or (seen := entry.found_seam).closed:
        return stretch.length
    along = nearest(seen.points, stretch.points, extend=True)[0]
    return float(np.ptp(along.clip(0, seen.length)))


def shortfalls(entry: SeamRecord, corrected: Seam, overrun: float) -> list[Left]:
    """The ends of an approved seam that the laser's path does not reach.

    The camera's ends may overshoot a joint's own. So a length is not `Left.wanted` if it is within
    ``overrun``, and a small share of the seam or of the size of the camera's error.
    """
    approved, found = entry.camera_seam, []
    if corrected.closed:
        return []
    along = nearest(corrected.points, approved.points, extend=not approved.closed)[0]
    if approved.closed:
        first, last = nearest(approved.points, corrected.points[[0, len(corrected.points) // 8]])[0]
        ahead = (last - first) % approved.length < approved.length / 2
        start = first + corrected.length * ahead
        stretches = [(start, start + approved.length - corrected.length, True)]
    else:
        shorts = [-along.min(), along.max() - corrected.length][
            :: 1 if along[0] < along[-1] else -1
        ]
        stretches = [
            (0, shorts[0], entry.stops[0]),
            (approved.length - shorts[1], approved.length, entry.stops[1]),
        ]
    for first, last, certain in stretches:
        if last - first > _END_SLACK_M:
            stretch, reason = approved.between(first, last), "the laser saw no open joint there"
            small = max(_SMALL_SHARE * approved.length, _CAMERA_END_M)
            wanted = _shown(entry, stretch) > min(overrun, small)
            found.append(Left.of(stretch, reason, wanted=certain or wanted))
    return found


def unfollowed(entry: SeamRecord, scanned: Seam, corrected: Seam, overrun: float) -> list[Left]:
    """Each end at which the joint was still open where the last scan stopped."""
    ends = corrected.points[[0, -1]]
    first, last = nearest(scanned.points, ends, extend=True)[0]
    reason = "the joint goes on past the last scan"
    return [
        Left(ends_m=rows([end]), length_mm=None, reason=reason, wanted=True)
        for end, past, stops in zip(ends, (-first, last - scanned.length), entry.stops, strict=True)
        if past > overrun + _SCAN_END_M and not (stops or scanned.closed)
    ]


def _of_seam(entry: SeamRecord) -> list[Left]:
    if entry.status in ("welded", "rehearsed"):
        return [*entry.left, *entry.short]
    seam = entry.camera_seam if entry.camera_m else None
    if entry.status == "dropped":
        return [*entry.left, Left.of(seam, "the operator dropped it", wanted=False)]
    if entry.status == "struck":
        reason = "the weld was interrupted, and some of this length has a bead"
        return [*entry.left, *entry.short, Left.of(seam, reason)]
    return [*entry.left, Left.of(seam, entry.reason or "the job ended before its turn")]


def unwelded(record: Record) -> list[Left]:
    """For all of a record's seams, each with the number of its own."""
    return [
        each.model_copy(update={"seam": number})
        for number, entry in enumerate(record.seams, 1)
        for each in _of_seam(entry)
    ]
