"""The inspection node: a photo of a bead in, a verdict with the same stamp out."""

from queue import Queue
from typing import Any

from weld_core import topics
from weld_core.decoding import color_from_image
from weld_core.errors import BadInput
from weld_core.ros.health import Health, Level, report
from weld_core.ros.node import Node, run_node
from weld_inspection.photos.model import HOW_TO_TRAIN, BeadModel
from weld_inspection.verdicts import PhotoVerdict

_LEVELS = {"ok": Level.OK, "review": Level.WARN, "nok": Level.ERROR}
_NO_MODEL = f"the cell file's bead_model is null: {HOW_TO_TRAIN}"


def _reply(photo: Any, verdict: PhotoVerdict) -> Any:
    health = Health(
        _LEVELS[verdict.verdict], verdict.verdict, verdict.model_dump(exclude_none=True)
    )
    reply = report(0, {"bead": health})
    reply.header = photo.header
    return reply


def verdict_from(reply: Any) -> PhotoVerdict:
    """What a message on ``/weld/bead_verdict`` says."""
    return PhotoVerdict.model_validate({each.key: each.value for each in reply.status[0].values})


def _inspect(node: Node) -> None:
    path = node.cell().settings.bead_model
    model = path and BeadModel(path, node.parameter("threads", 1, "cores for the network"))
    node.checks["model"] = lambda: Health(text="ok" if model else "none; photos are not judged")
    publish = node.publisher(topics.BEAD_VERDICT)
    waiting: Queue[Any] = Queue(topics.BEAD_PHOTO.depth)

    def take(photo: Any) -> None:
        if waiting.full():
            raise BadInput("photos come faster than they can be judged, so some get no verdict")
        waiting.put(photo)

    node.subscribe(topics.BEAD_PHOTO, take)
    while True:
        photo, verdict = waiting.get(), PhotoVerdict(verdict="review", reason=_NO_MODEL)
        try:
            verdict = model(color_from_image(photo)) if model else verdict
        except BadInput as error:
            verdict = PhotoVerdict(verdict="review", reason=str(error))
        publish(_reply(photo, verdict))


def main() -> int:
    """Run the node."""
    return run_node("inspection", _inspect)
