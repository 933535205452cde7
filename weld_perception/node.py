"""The segmentation node: RGB-D frames in, masks out."""

import os
from contextlib import suppress
from queue import Empty, Queue

from weld_core import messages, topics
from weld_core.errors import BadInput
from weld_core.overlay import overlay
from weld_core.ros.frames import Messages, frame_of, subscribe_paired
from weld_core.ros.health import Stream
from weld_core.ros.node import Node, run_node
from weld_perception.segmenter import Segmenter


def _segment(node: Node) -> None:
    model = node.path("model", "a seam model; empty for the shipped one")
    half = max((os.cpu_count() or 1) // 2, 1)  # a thread that waits for a core holds up the rest
    segmenter = Segmenter(model, node.parameter("threads", half, "by default, half of the cores"))
    publish_mask, publish_kinds, publish_overlay, publish_model = map(
        node.publisher, (topics.MASK, topics.KINDS, topics.OVERLAY, topics.MODEL)
    )
    publish_model(messages.text(segmenter.sha256))
    newest: Queue[Messages] = Queue(1)

    def replace_waiting(paired: Messages) -> None:
        with suppress(Empty):
            newest.get_nowait()
        newest.put(paired)

    subscribe_paired(node, replace_waiting)
    masks = Stream()
    node.checks["masks"] = masks.health
    while True:
        try:
            frame = frame_of(newest.get())
        except BadInput as error:
            masks.problem = str(error)
            node.warn(masks.problem)
            continue
        mask = segmenter(frame.color)
        publish_mask(messages.image(frame.stamp, mask.grey, "mono8"))
        publish_kinds(messages.image(frame.stamp, mask.kind_numbers, "mono8"))
        if publish_overlay.heard:
            picture = overlay(frame.color, mask.probability, [])
            publish_overlay(messages.image(frame.stamp, picture, "rgb8"))
        masks.beat()


def main() -> int:
    """Run the node."""
    return run_node("segmentation", _segment)
