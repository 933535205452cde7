"""The tree of frames in a bag's ``/tf`` and ``/tf_static``."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial.transform import Rotation

from weld_core.bags import Bag
from weld_core.decoding import stamp_of
from weld_core.errors import BadInput
from weld_core.geometry import Array

_ROLL_CALL_S = 2.0  # every moving frame is heard from within this time

Route = list[tuple[str, bool]]
"""From one frame to another: each transform's child, and whether it is passed toward the root."""


class Sample(NamedTuple):
    """A pose in ``base_link``, with the recorder's time and the time in its header."""

    received: float
    stamp: float
    pose: Array


def _matrix(stamped: Any) -> Array:
    """``parent_from_child``."""
    shift, turn = stamped.transform.translation, stamped.transform.rotation
    quaternion = [turn.x, turn.y, turn.z, turn.w]
    if not abs(np.linalg.norm(quaternion) - 1) < 0.01:
        raise BadInput(f"the rotation of {stamped.child_frame_id} is no unit quaternion")
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix


def _product(route: Route, matrices: dict[str, Array]) -> Array:
    product = np.eye(4)
    for child, upward in route:
        product = product @ (np.linalg.inv(matrices[child]) if upward else matrices[child])
    return product


def _transforms(bag: Bag, topics: Iterable[str]) -> Iterator[tuple[float, Any]]:
    return ((at, each) for _, at, message in bag.read(*topics) for each in message.transforms)


@dataclass(frozen=True)
class Tree:
    """Which frames hang on which.

    Attributes:
        topics: Those of the moving transforms.
        parents: Each frame's parent.
        static: The ``TransformStamped`` of each frame that is fixed to its parent.
    """

    topics: list[str]
    parents: dict[str, str]
    static: dict[str, Any]

    @classmethod
    def read(cls, bag: Bag) -> Self:
        """Static transforms are sent once, so they are taken from the whole bag, not a stretch."""
        topics = bag.topics("tf2_msgs/TFMessage")
        latched = [topic for topic in topics if topic.endswith("static")]
        topics = [topic for topic in topics if topic not in latched]
        static = {each.child_frame_id: each for _, each in _transforms(Bag(bag.reader), latched)}
        since, _ = next(_transforms(bag, topics), (bag.start, None))
        early = _transforms(bag.between(since - 1e-6, since + _ROLL_CALL_S), topics)
        every = [*(each for _, each in early), *static.values()]
        return cls(topics, {each.child_frame_id: each.header.frame_id for each in every}, static)

    def ancestry(self, frame: str) -> list[str]:
        """A frame, its parent, and so on to the root."""
        frames = [frame]
        while (parent := self.parents.get(frames[-1], frame)) not in frames:
            frames.append(parent)
        return frames

    def route(self, target: str, source: str) -> Route | None:
        """The transforms that make up ``target_from_source``, if the two are connected."""
        up, down = self.ancestry(target), self.ancestry(source)
        if up[-1] != down[-1]:
            return None
        rising = [(frame, True) for frame in up if frame not in down]
        return rising + [(frame, False) for frame in reversed(down) if frame not in up]

    def fixed(self, target: str, source: str) -> Array | None:
        """``target_from_source``, if static transforms alone connect the two."""
        route = self.route(target, source)
        if route is None or any(child not in self.static for child, _ in route):
            return None
        return _product(route, self._static_on(route))

    def samples(self, route: Route, bag: Bag) -> Iterator[Sample]:
        """A route's product at each stamp. A transform holds until its next message."""
        matrices = self._static_on(route)
        moving = {child for child, _ in route} - matrices.keys()
        news = (new for new in _transforms(bag, self.topics) if new[1].child_frame_id in moving)
        for stamp, group in groupby(news, lambda new: stamp_of(new[1])):
            times, transforms = zip(*group, strict=True)
            matrices |= {each.child_frame_id: _matrix(each) for each in transforms}
            if len(matrices) == len(route):
                yield Sample(times[0], stamp, _product(route, matrices))

    def _static_on(self, route: Route) -> dict[str, Array]:
        return {child: _matrix(self.static[child]) for child, _ in route if child in self.static}
