"""Stretches of seam from several views, joined so that no length of it is there twice."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from weld_core.curves import arclength, nearest, runs
from weld_core.geometry import Array, dot
from weld_core.seam import Centerline, Seam

_SAME_M = 0.006  # the views of a real arm disagree by up to half of this
_SAME_SIDE = np.cos(np.radians(50))  # a web's two fillets can be nearer than that
_LEAST_OVERLAP_M = 0.01
_LEAST_GAIN_M = 0.012  # the laser finds an end that is nearer than this
_EASING_M = 0.04


@dataclass(frozen=True)
class Stretch:
    """What is known of one seam.

    Attributes:
        seam: In ``base_link``.
        cut: For its start and its end, whether that is only where an image ends.
        line: The centerline from which it was first lifted.
    """

    seam: Seam
    cut: tuple[bool, bool]
    line: Centerline

    def reversed(self) -> "Stretch":
        """From its other end."""
        return replace(self, seam=self.seam.reversed(), cut=self.cut[::-1])

    def part(self, start: int, stop: int) -> "Stretch":
        """Some of its points. An end that this makes is not cut."""
        cut = self.cut[0] and start == 0, self.cut[1] and stop == len(self.seam.points)
        return replace(self, seam=self.seam.take(slice(start, stop)), cut=cut)


def _fading(points: Array) -> Array:
    return np.clip(1 - arclength(points) / min(_EASING_M, arclength(points)[-1]), 0, 1)[:, None]


def _carried_on(known: Stretch, more: Stretch, *, closing: bool) -> Stretch:
    """A stretch and the one that starts at its end, which is eased over to meet it."""
    ours, points = known.seam, more.seam.points
    points = points + _fading(points) * (ours.points[-1] - points[0])
    if closing:
        points = points + _fading(points[::-1])[::-1] * (ours.points[0] - points[-1])
    seam = Seam.through([ours, replace(more.seam, points=points)])
    return replace(known, seam=seam, cut=(False, False) if closing else (known.cut[0], more.cut[1]))


def _absorbed(known: Stretch, other: Stretch) -> tuple[Stretch, list[Stretch]] | None:
    """``known`` with what ``other`` adds to its ends, and what branches off; None if apart."""
    ours, theirs = known.seam, other.seam
    along, feet = nearest(ours.points, theirs.points)
    normals = ours.normals[np.searchsorted(arclength(ours.points), along - 1e-9)]
    shared = np.linalg.norm(feet - theirs.points, axis=1) < _SAME_M
    shared &= dot(normals, theirs.normals) > _SAME_SIDE
    if shared.mean() * theirs.length < _LEAST_OVERLAP_M:
        return None
    if np.median(np.diff(along)[shared[1:] & shared[:-1]]) < 0:
        return _absorbed(known, other.reversed()) if (along[::-1] != along).any() else None

    first, last = (shared & at_end for at_end in (along <= 0, along >= ours.length - 1e-9))
    branches = []
    for start, stop in runs(~shared | first | last):
        new, leaves, returns = other.part(start, stop), last[start], first[stop - 1]
        if stop - start < 2 or (new.seam.length < _LEAST_GAIN_M and not (leaves and returns)):
            continue
        if leaves and not ours.closed:
            known = _carried_on(known, new, closing=returns)
        elif returns and not ours.closed:
            known = _carried_on(known.reversed(), new.reversed(), closing=False).reversed()
        else:
            branches.append(new)
    return _ended(known, other), branches


def _ended(known: Stretch, other: Stretch) -> Stretch:
    """An end is a true one if any view sees the seam stop there."""
    true_ends = other.seam.points[[0, -1]][np.logical_not(other.cut)]
    first, last = (
        cut and not (np.linalg.norm(true_ends - end, axis=1) < _LEAST_GAIN_M).any()
        for cut, end in zip(known.cut, known.seam.points[[0, -1]], strict=True)
    )
    return replace(known, cut=(first, last))


def stitch(stretches: Iterable[Stretch], least_m: float) -> list[Stretch]:
    """Whole seams. Earlier stretches are trusted first, and a branch must be ``least_m`` long."""
    whole: list[Stretch] = []
    waiting = [*stretches][::-1]
    while waiting:
        new, place = waiting.pop(), None
        for index, known in enumerate(whole):
            if (joined := _absorbed(known, new)) is not None:
                place, (new, branches) = index, joined
                waiting += [each for each in branches if each.seam.length >= least_m]
                break
        if place is None:
            whole.append(new)
        else:  # now that it is longer, it may reach a later one
            whole[place], later = new, whole[place + 1 :]
            del whole[place + 1 :]
            waiting += later[::-1]
    return whole
