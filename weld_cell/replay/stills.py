"""A job's views, worked out from where the camera stood still."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from weld_cell.replay.topics import CameraTopics
from weld_cell.replay.tracks import MAX_SILENCE_S, Track, around
from weld_cell.replay.transforms import Sample
from weld_core.bags import Bag
from weld_core.camera import Frame
from weld_core.cell import Settings
from weld_core.curves import turn_angles
from weld_core.decoding import camera_from_info, color_from_image, depth_from_image, stamp_of
from weld_core.errors import BadInput
from weld_core.geometry import Array, apply
from weld_core.mask import SeamMask
from weld_core.pairing import Pairing
from weld_core.program import Program
from weld_planning.survey import worth_another_look
from weld_planning.views import View

_PROBES = np.array([[0, 0, 0], [0, 0, 0.5], [0.3, 0, 0.5]])  # the lens, and points that it sees
_STILL_M = 0.0001
_STILL_S = 0.045
_RECENT = 50  # samples
_SAME_VIEW_M = 0.01
_FACING = np.radians(25)
_HALF_A_FRAME_S = 0.016


class _Still(NamedTuple):
    """A rest of the camera. The scene is most settled just before it ends.

    Attributes:
        first: Its first sample.
        recent: Its last few.
        margin: Seconds by which it is taken to reach beyond them.
    """

    first: Sample
    recent: deque[Sample]
    margin: float = 0.0

    @property
    def middle(self) -> Sample:
        """A late sample that is clear of the arm's setting off."""
        return self.recent[len(self.recent) // 2]


class Look(NamedTuple):
    """A view, and the recorder's time when the camera left it."""

    view: View
    left: float


def _apart(a: Array, b: Array) -> float:
    return float(np.abs(_PROBES @ (a - b)[:3, :3].T + (a - b)[:3, 3]).max())


def _next_still(samples: Iterator[Sample]) -> _Still | None:
    if (start := next(samples, None)) is None:
        return None
    first, recent = start, deque([start], _RECENT)
    for sample in samples:
        if _apart(first.pose, sample.pose) < _STILL_M:
            recent.append(sample)
        elif recent[-1].stamp - first.stamp >= _STILL_S:
            break
        else:
            first, recent = sample, deque([sample], _RECENT)
    if recent[-1].stamp - first.stamp >= _STILL_S:
        return _Still(first, recent)
    return _Still(first, recent, MAX_SILENCE_S) if first is start else None  # it never moved


def _faces(pose: Array, view: View) -> bool:
    """Whether the camera points at the spot that a view is aimed at."""
    spot = apply(view.base_from_camera, np.array([0, 0, np.nanmedian(view.frame.depth)]))
    return bool(turn_angles(pose[:3, 2], spot - pose[:3, 3]) < _FACING)


@dataclass(frozen=True)
class RecordedCamera:
    """The camera in a bag."""

    bag: Bag
    topics: CameraTopics
    track: Track

    def looks(
        self, segment: Callable[[Array], SeamMask], settings: Settings, program: Program | None
    ) -> Iterator[Look]:
        """The first view that shows a trace of a seam, and the following ones of the same spot.

        They end when the camera turns away to let the tool work, so none of them shows a bead.
        If no view shows a trace, the first is given alone. A program's views may face anywhere.
        """
        views: list[View] = []
        blank = None
        for still in self._stills():
            pose = still.middle.pose
            if views and not program and not _faces(pose, views[0]):
                return
            seen = any(_apart(pose, view.base_from_camera) < _SAME_VIEW_M for view in views)
            if seen or (frame := self._frame(still)) is None:
                continue
            look = Look(View(frame, pose, segment(frame.color)), still.recent[-1].received)
            if views or worth_another_look(look.view, settings):
                views.append(look.view)
                yield look
            blank = blank or look
            if len(views) == len((program or settings).views_deg):
                return
        if blank is None:
            raise BadInput(
                f"{self.topics.color} and {self.topics.depth} have no pair of frames from a time "
                f"when the camera stood still, by {self.track.source}; their stamps must agree"
            )
        if not views:
            yield blank

    def _stills(self) -> Iterator[_Still]:
        rest = self.bag
        while (still := _next_still(self.track.samples(rest))) is not None:
            yield still
            rest = rest.between(still.recent[-1].received + 1e-6)

    def _pairs(self, still: _Still, since: Sample) -> Iterator[dict[str, Any]]:
        streams, last = (self.topics.color, self.topics.depth), still.recent[-1]
        pairing: Pairing[Any] = Pairing(streams, tolerance=_HALF_A_FRAME_S, depth=15)
        for topic, _, image in around(self.bag, since, last).read(*streams):
            stamp = stamp_of(image)
            inside = since.stamp - still.margin <= stamp <= last.stamp + still.margin
            if inside and (pair := pairing.add(topic, stamp, image)):
                yield pair

    def _frame(self, still: _Still) -> Frame | None:
        """The frame nearest to a still's middle. Of a long still, only the end need be read."""

        def off_middle(pair: dict[str, Any]) -> float:
            return abs(stamp_of(pair[self.topics.color]) - still.middle.stamp)

        for since in (still.recent[0], still.first):
            if pair := min(self._pairs(still, since), key=off_middle, default=None):
                return self._decoded(pair[self.topics.color], pair[self.topics.depth])
        return None

    def _decoded(self, color: Any, depth: Any) -> Frame:
        camera = camera_from_info(self.bag.first(self.topics.info).message)
        frame = Frame(stamp_of(color), color_from_image(color), depth_from_image(depth), camera)
        for topic, image in ((self.topics.color, frame.color), (self.topics.depth, frame.depth)):
            if image.shape[:2] != (camera.height, camera.width):
                raise BadInput(
                    f"{topic} is {image.shape[1]}x{image.shape[0]}, but {self.topics.info} "
                    f"is for {camera.width}x{camera.height}"
                )
        return frame
