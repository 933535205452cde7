"""The seam segmentation paper's pixel scores, with all kinds of joint merged into one class."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from weld_core.geometry import Array
from weld_core.mask import SeamMask
from weld_perception.labelled_images import LabelledImages

Scores = dict[str, float | None]
Segment = Callable[[Array], SeamMask]


class Overlap(NamedTuple):
    """One frame's pixels, by whether they were found and whether they are seam."""

    hit: int
    false: int
    missed: int
    rest: int

    @classmethod
    def of(cls, mask: SeamMask, truth: Array) -> "Overlap":
        """Count them. ``truth`` flags the seam."""
        cases = 2 * ~truth + ~(mask.probability > 0.5)
        hit, missed, false, rest = np.bincount(cases.ravel(), minlength=4).tolist()
        return cls(hit, false, missed, rest)

    @property
    def lost(self) -> bool:
        """Whether there is a seam, and its IoU is zero."""
        return self.missed > 0 and self.hit == 0


def overlaps(segment: Segment, folders: Iterable[LabelledImages]) -> list[Overlap]:
    """One for each photo."""
    return [
        Overlap.of(segment(photo), data.joints[labels])
        for data in folders
        for photo, labels in map(data.read, data.examples)
    ]


def share(part: float, whole: float) -> float | None:
    """A rounded ratio; None of nothing."""
    return round(part / whole, 4) if whole else None


def pixel_scores(frames: Sequence[Overlap]) -> Scores:
    """Scores over all the frames' pixels together. mIoU is the mean of Joint's and the rest's."""
    hit, false, missed, rest = np.sum(frames, axis=0).tolist()
    joint, other = share(hit, hit + false + missed), share(rest, rest + false + missed)
    return {
        "joint_iou": joint,
        "miou": None if joint is None or other is None else share(joint + other, 2),
        "dice": share(2 * hit, 2 * hit + false + missed),
        "precision": share(hit, hit + false),
        "recall": share(hit, hit + missed),
        "zero_iou_frames": sum(frame.lost for frame in frames),
    }


def recovery_rate(before: Sequence[Overlap], after: Sequence[Overlap]) -> float | None:
    """The share of the frames with an IoU of zero that no longer have it."""
    recovered = [not new.lost for old, new in zip(before, after, strict=True) if old.lost]
    return share(sum(recovered), len(recovered))
