"""A RealSense driver for cells without realsense-ros."""

from weld_core import topics
from weld_core.errors import BadInput
from weld_core.ros.frames import camera_publisher
from weld_core.ros.health import Stream
from weld_core.ros.node import Node, keep_connected, run_node
from weld_core.ros.pacing import paced


def _drive(node: Node) -> None:
    try:
        from weld_perception.realsense import RealSenseSource
    except ImportError as error:
        raise BadInput(f'{error}; install libusb, and pip install ".[realsense]"') from error

    recording = node.path("recording", "an SDK recording to play once; empty for a live camera")
    serial = node.parameter("serial", "", "the camera's serial number; empty for any")
    publish, frames = camera_publisher(node), Stream()
    node.checks["camera"] = frames.health

    def stream() -> None:
        with RealSenseSource(recording, serial=serial or None) as source:
            coming = source.frames()
            for frame in coming if recording is None else paced(coming, lambda f: f.stamp):
                publish(frame)
                frames.beat()

    while recording is not None and not node.ros.count_subscribers(topics.COLOR.name):
        node.sleep(1)
    keep_connected(node, frames, stream)


def main() -> int:
    """Run the node."""
    return run_node("realsense", _drive)
