"""The Gocator's driver. The laser is on for as long as it runs."""

import time
from dataclasses import replace

from weld_core import topics
from weld_core.errors import BadInput
from weld_core.messages import cloud_from_profile
from weld_core.ros.health import Stream
from weld_core.ros.node import Node, keep_connected, run_node
from weld_tracking.gocator.client import GocatorClient
from weld_tracking.sensor_clock import SensorClock


def _drive(node: Node) -> None:
    if (link := node.cell().settings.gocator) is None:
        raise BadInput("the cell file's gocator entry is null; give the sensor's address there")
    publish, profiles = node.publisher(topics.PROFILES), Stream()
    node.checks["sensor"] = profiles.health

    def stream() -> None:
        clock, last = SensorClock(), None
        with GocatorClient(**link.model_dump()) as sensor:
            for number, profile in sensor.profiles():
                arrival, now = time.monotonic(), node.now()  # the first of these never jumps
                stamp = now + (clock.to_cell_time(profile.stamp, arrival) - arrival)
                publish(cloud_from_profile(replace(profile, stamp=stamp)))
                profiles.lost += 0 if last is None else max(number - last - 1, 0)
                profiles.beat()
                last = number

    keep_connected(node, profiles, stream)


def main() -> int:
    """Run the node."""
    return run_node("gocator", _drive)
