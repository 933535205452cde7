"""The job's inspector, when that is another node."""

from collections import deque
from typing import Any

from weld_core import messages, topics
from weld_core.decoding import stamp_of
from weld_core.geometry import Array
from weld_core.ros.node import Node, wait_for
from weld_inspection.node import verdict_from
from weld_inspection.verdicts import PhotoVerdict

_DISCOVERY_S, _REPLY_S = 3.0, 20.0


class RosInspector:
    """Asks the inspection node. A reply repeats its request's stamp, and silence is a refusal."""

    def __init__(self, node: Node) -> None:
        self._node, self._ask = node, node.publisher(topics.BEAD_PHOTO)
        self._replies: deque[Any] = deque(maxlen=topics.BEAD_VERDICT.depth)
        node.subscribe(topics.BEAD_VERDICT, self._replies.append)

    def check(self, patience: float = _DISCOVERY_S) -> None:
        """Refuse unless the node is there."""
        wait_for(lambda: self._ask.heard, patience, "the inspection node did not appear")

    def __call__(self, photo: Array) -> PhotoVerdict:
        """The node's verdict."""
        self._ask(request := messages.image(self._node.now(), photo, "rgb8"))
        replies = wait_for(
            lambda: [each for each in [*self._replies] if stamp_of(each) == stamp_of(request)],
            _REPLY_S,
            "the inspection node did not answer",
        )
        return verdict_from(replies[0])
