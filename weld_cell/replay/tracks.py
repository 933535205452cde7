"""Where a sensor was, from joint states or TF, with its mount from the cell or the bag."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Literal

import numpy as np

from weld_cell.replay.transforms import Sample, Tree
from weld_core.bags import Bag
from weld_core.cell import Cell
from weld_core.decoding import positions_from_state, stamp_of
from weld_core.errors import BadInput
from weld_core.geometry import Array
from weld_core.messages import BASE_FRAME
from weld_core.trajectory import JointLog

MAX_SILENCE_S = 0.12
"""No pose is known in a longer gap. ``robot_state_publisher`` sends one every 0.05 s."""

_MAX_LATENCY_S = 1.0
_FEW = 50  # messages

Origin = Literal["cell", "bag", "drawing"]
"""Where a mount comes from: the cell's calibration, the bag's transforms, or the cell's URDF."""


def around(bag: Bag, first: Sample, last: Sample) -> Bag:
    """The stretch that holds every message stamped between two samples, however late it came."""
    return bag.between(first.received - _MAX_LATENCY_S, last.received + _MAX_LATENCY_S)


@dataclass(frozen=True)
class Track:
    """A sensor's poses.

    Attributes:
        source: The topics that they come from.
        origin: Where the mount comes from.
        carrier: Reads the poses of whatever the sensor is mounted on.
        mount: ``carrier_from_sensor``.
    """

    source: str
    origin: Origin
    carrier: Callable[[Bag], Iterator[Sample]]
    mount: Array

    def samples(self, bag: Bag) -> Iterator[Sample]:
        """The sensor's known poses, with rising stamps."""
        newest = -np.inf
        for received, stamp, pose in self.carrier(bag):
            if stamp > newest and np.isfinite(pose).all():
                newest = stamp
                yield Sample(received, stamp, pose @ self.mount)

    def at(self, bag: Bag, stamps: Array) -> Array:
        """Poses (n, 4, 4), NaN where unknown. Samples lie close enough to be joined by lines."""
        samples = [*self.samples(bag)]
        poses = np.reshape([sample.pose for sample in samples], (-1, 16))
        log = JointLog(np.array([sample.stamp for sample in samples]), poses)
        return log.at(stamps, max_silence=MAX_SILENCE_S).reshape(-1, 4, 4)


def _parked(bag: Bag, topic: str) -> Callable[[Bag], Iterator[Sample]]:
    """``base_link`` as the carrier, at a sensor's first few messages: before any weld."""
    early = islice(bag.read(topic), _FEW)
    samples = [Sample(received, stamp_of(message), np.eye(4)) for _, received, message in early]
    return lambda stretch: (sample for sample in samples if sample.received >= stretch.start)


@dataclass(frozen=True)
class Rig:
    """All that is known of the arm and its tool.

    Attributes:
        cell: Its calibration, if it has one, overrules the bag's mounts.
        tree: The bag's transforms.
        joint_topic: The bag's joint states, if it has any.
    """

    cell: Cell
    tree: Tree
    joint_topic: str | None

    def mount(self, links: tuple[str, str], frames: tuple[str, str]) -> tuple[Origin, Array]:
        """``first_from_second`` for two parts of the tool, named as in the URDF and in the bag."""
        if self.cell.settings.calibration is not None:
            return "cell", self.cell.robot.mount(*links)
        if (recorded := self.tree.fixed(*frames)) is not None:
            return "bag", recorded
        return "drawing", self.cell.robot.mount(*links)

    def track(self, bag: Bag, link: str, topic: str) -> Track:
        """The poses of the URDF's ``link``, whose data is on ``topic``.

        Raises:
            BadInput: Neither joint states nor TF give them. It names the missing transform.
        """
        tree, frame = self.tree, bag.first(topic).message.header.frame_id
        origin, mount = self.mount(("tool0", link), ("tool0", frame))
        moving = ", ".join(tree.topics)
        if origin != "cell":
            if (fixed := tree.fixed(BASE_FRAME, frame)) is not None:
                return Track("static transforms", "bag", _parked(bag, topic), fixed)
            if route := tree.route(BASE_FRAME, frame):
                return Track(moving, "bag", partial(tree.samples, route), np.eye(4))
        if self.joint_topic is not None:
            return Track(self.joint_topic, origin, partial(self._flange, self.joint_topic), mount)
        if origin == "cell" and (route := tree.route(BASE_FRAME, "tool0")):
            return Track(moving, origin, partial(tree.samples, route), mount)
        ancestry = tree.ancestry("tool0" if origin == "cell" else frame)
        raise BadInput(
            f"the {link}'s pose is unknown: there is no JointState topic, and /tf and /tf_static "
            f"do not lead from {BASE_FRAME} to {' to '.join(reversed(ancestry))}"
        )

    def _flange(self, topic: str, bag: Bag) -> Iterator[Sample]:
        """``tool0``'s poses. A positioner or a gripper may publish on the same topic."""
        robot = self.cell.robot

        def ours(state: Any) -> bool:
            return any(name.rpartition("/")[2] in robot.joint_names for name in state.name)

        early = [entry.message for entry in islice(bag.read(topic), _FEW)]
        shared = any(map(ours, early))  # if not, decoding names the joints that are missing
        for _, received, state in bag.read(topic):
            if not shared or ours(state):
                positions = positions_from_state(state, robot.joint_names)
                yield Sample(received, stamp_of(state), robot.base_from("tool0", positions))
