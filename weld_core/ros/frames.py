"""The camera's topics, paired by stamp."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from weld_core import topics
from weld_core.camera import Frame
from weld_core.decoding import camera_from_info, color_from_image, depth_from_image, stamp_of
from weld_core.errors import BadInput
from weld_core.messages import frame_messages
from weld_core.pairing import Pairing
from weld_core.ros.health import Health, Stream
from weld_core.ros.node import Node
from weld_core.topics import Topic

CAMERA_TOPICS = topics.COLOR, topics.DEPTH, topics.CAMERA_INFO

Messages = dict[str, Any]
"""One message from each topic, by name, all of one instant."""


def subscribe_paired(
    node: Node, take: Callable[[Messages], object], also: Sequence[Topic] = ()
) -> None:
    """Call ``take`` for each instant that the camera's topics, and any others, all cover.

    What the camera's topics lose is reported. The others may skip frames.
    """
    pairing: Pairing[Any] = Pairing(topic.name for topic in (*CAMERA_TOPICS, *also))

    def add(name: str, message: Any) -> None:
        if messages := pairing.add(name, stamp_of(message), message):
            take(messages)

    def health(name: str, stream: Stream) -> Health:
        stream.lost = pairing.lost[name]
        return stream.health()

    for topic in (*CAMERA_TOPICS, *also):
        stream = node.subscribe(topic, partial(add, topic.name), vital=True)
        if topic in CAMERA_TOPICS:
            node.checks[topic.name] = partial(health, topic.name, stream)


def camera_publisher(node: Node) -> Callable[[Frame], None]:
    """Publishes frames as realsense-ros does: under its names, and reliably."""
    streams = (*CAMERA_TOPICS, topics.DEPTH_INFO)
    publishers = {topic: node.publisher(replace(topic, reliable=True)) for topic in streams}

    def publish(frame: Frame) -> None:
        for topic, message in frame_messages(frame).items():
            publishers[topic](message)

    return publish


def frame_of(messages: Messages) -> Frame:
    """Decode a paired frame."""
    color, depth, info = (messages[topic.name] for topic in CAMERA_TOPICS)
    sizes = [f"{each.width}x{each.height}" for each in (color, depth, info)]
    if len(set(sizes)) > 1:
        raise BadInput(
            "colour is {}, depth {} and the camera info {}; align depth to colour".format(*sizes)
        )
    return Frame(
        stamp_of(color), color_from_image(color), depth_from_image(depth), camera_from_info(info)
    )
