"""Plays a bag's sensor data under the names, encodings and QoS that our nodes expect.

``ros2 bag play`` would also repeat the recorded ``/weld`` topics, approvals among them.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from weld_cell.replay.topics import Wishes, camera_topics, joint_topic, profile_topic
from weld_core import messages, topics
from weld_core.bags import Bag, open_bag
from weld_core.decoding import color_from_image, depth_from_image, stamp_of
from weld_core.errors import BadInput
from weld_core.ros.node import Node, check_alone, run_node, wait_for
from weld_core.ros.pacing import paced
from weld_core.topics import Topic

_START_UP_S = 60.0
_CLOCK_PERIOD_S = 0.01

_CONVERSIONS: dict[Topic, Callable[[Any], Any]] = {
    topics.COLOR: lambda image: messages.image(stamp_of(image), color_from_image(image), "rgb8"),
    topics.DEPTH: lambda image: messages.image(stamp_of(image), depth_from_image(image), "32FC1"),
}


def routes_of(bag: Bag) -> dict[str, Topic]:
    """For each of a bag's topics that is played, the one of ours that it is played on."""
    camera, joints = camera_topics(bag, Wishes()), joint_topic(bag, Wishes())
    if joints is None:
        raise BadInput("it has no joint states; `weld replay` can take the pose from /tf")
    routes = {
        camera.color: topics.COLOR,
        camera.depth: topics.DEPTH,
        camera.info: topics.CAMERA_INFO,
        joints: topics.JOINT_STATES,
    }
    return routes | {name: topics.PROFILES for name in [profile_topic(bag, Wishes())] if name}


def _play(node: Node) -> None:
    path, rate = (
        node.path("bag", "a bag's folder or file"),
        node.parameter("rate", 1.0, "its speed"),
    )
    if path is None or not rate > 0:
        raise BadInput("give a bag, and a rate above zero")
    with open_bag(path) as bag:
        routes = routes_of(bag)
        check_alone(node)
        publishers = {t: node.publisher(replace(t, reliable=True)) for t in routes.values()}
        tick, ticked = node.publisher(topics.CLOCK), 0.0
        listeners = publishers[topics.COLOR].ros.get_subscription_count
        wait_for(lambda: listeners() >= 2, _START_UP_S, "segmentation and planning did not listen")
        node.sleep(1)  # for their other topics to connect
        for name, received, message in paced(bag.read(*routes), lambda e: e.received, rate):
            if received - ticked >= _CLOCK_PERIOD_S:
                ticked = received
                tick(messages.message("rosgraph_msgs/Clock", messages.header(received, "").stamp))
            publishers[routes[name]](_CONVERSIONS.get(routes[name], lambda same: same)(message))
    node.say("the bag has ended")


def main() -> int:
    """Run the node."""
    return run_node("player", _play)
