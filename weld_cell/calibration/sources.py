"""A session's events from a bag, or from the topics of a running cell."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from weld_cell.calibration.watching import Event, JointState, Photo
from weld_cell.replay.topics import Wishes, joint_topic, profile_topic
from weld_core import topics
from weld_core.bags import Bag, choose_topic, open_bag
from weld_core.decoding import (
    camera_from_info,
    color_from_image,
    positions_from_state,
    profile_from_cloud,
    stamp_of,
)
from weld_core.errors import BadInput, Refusal

SENSORS = {
    "camera": {"color": topics.COLOR, "info": topics.CAMERA_INFO},
    "laser": {"profile": topics.PROFILES},
    None: {},
}
_SILENCE_S = 5.0
_PHOTO_PERIOD_S = 0.1


def _events(messages: Iterable[tuple[str, Any]], joint_names: list[str]) -> Iterator[Event]:
    """Decode messages, each given with its field of `Wishes`."""
    camera, due = None, -float("inf")
    for stream, message in messages:
        stamp = stamp_of(message)
        if stream == "joint":
            yield JointState(stamp, positions_from_state(message, joint_names))
        elif stream == "profile":
            yield profile_from_cloud(message)
        elif stream == "info":
            camera = camera_from_info(message)
        elif camera and stamp >= due:
            due, color = stamp + _PHOTO_PERIOD_S, color_from_image(message)
            if color.shape[:2] != (camera.height, camera.width):
                raise BadInput(
                    f"the camera info is for {camera.width}x{camera.height}, and the image is not"
                )
            yield Photo(stamp, color, camera)


def _bag_topic(bag: Bag, stream: str, wishes: Wishes) -> str:
    if stream in ("joint", "profile"):
        topic = (joint_topic if stream == "joint" else profile_topic)(bag, wishes)
        if topic is None:
            raise BadInput(f"it has no {stream} topic")
        return topic
    kinds = ("CameraInfo",) if stream == "info" else ("Image", "CompressedImage")
    found = bag.topics(*(f"sensor_msgs/{kind}" for kind in kinds))
    likes = (lambda name: "depth" not in name, lambda name: "color" in name)
    return choose_topic(kinds[0], f"--{stream}-topic", getattr(wishes, stream), found, *likes)


@contextmanager
def recorded(
    path: Path, sensor: str | None, wishes: Wishes, joint_names: list[str]
) -> Iterator[Iterator[Event]]:
    """The events in a bag, from the arm and from one of `SENSORS`."""
    with open_bag(path) as bag:
        streams = {_bag_topic(bag, each, wishes): each for each in ("joint", *SENSORS[sensor])}
        entries = ((streams[entry.topic], entry.message) for entry in bag.read(*streams))
        yield _events(entries, joint_names)


@contextmanager
def live(sensor: str | None, wishes: Wishes, joint_names: list[str]) -> Iterator[Iterator[Event]]:
    """As `recorded`, from the devices' drivers. A topic that falls silent is a `Refusal`."""
    try:
        from weld_core.ros.node import spinning
    except ImportError as error:
        raise Refusal(
            f"without a bag, this needs ROS 2; source its setup.bash ({error})"
        ) from error
    queue: SimpleQueue[tuple[str, Any]] = SimpleQueue()
    wanted = {
        stream: replace(topic, name=getattr(wishes, stream) or topic.name)
        for stream, topic in {"joint": topics.JOINT_STATES, **SENSORS[sensor]}.items()
    }

    def messages() -> Iterator[tuple[str, Any]]:
        heard = dict.fromkeys(wanted, time.monotonic())
        while time.monotonic() - heard[quietest := min(heard, key=heard.__getitem__)] < _SILENCE_S:
            with suppress(Empty):
                stream, message = queue.get(timeout=0.1)
                heard[stream] = time.monotonic()
                yield stream, message
        raise Refusal(f"nothing came on {wanted[quietest].name} for {_SILENCE_S:g} s")

    def take(stream: str, message: Any) -> None:
        queue.put((stream, message))

    with spinning(f"calibration_{os.getpid()}") as node:
        for stream, topic in wanted.items():
            node.subscribe(topic, partial(take, stream))
        yield _events(messages(), joint_names)
