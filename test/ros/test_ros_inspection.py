"""The inspection node, through the job's adapter."""

import numpy as np
import pytest

from weld_cell.ros.inspector import RosInspector
from weld_core import messages, topics
from weld_core.errors import Refusal
from weld_inspection.node import verdict_from


def test_each_photo_gets_its_own_verdict_and_a_bad_one_is_for_review(graph):
    pytest.importorskip("onnx", reason="needs the train extra")
    from bead_models import write_red_is_bad

    write_red_is_bad(graph.folder / "beads.model")
    text = graph.cell_file.read_text()
    graph.cell_file.write_text(text.replace("bead_model: null", "bead_model: beads.model"))
    inspector, replies = RosInspector(graph.probe), graph.listen(topics.BEAD_VERDICT)
    with pytest.raises(Refusal, match="did not appear"):
        inspector.check()
    graph.start("inspection")
    graph.health("inspection: model")
    inspector.check()
    colours = (90, 90, 90), (200, 90, 90), (0, 0, 200)
    verdicts = [inspector(np.full((30, 200, 3), rgb, np.uint8)).verdict for rgb in colours]
    assert verdicts == ["ok", "nok", "review"]

    publish = graph.probe.publisher(topics.BEAD_PHOTO)
    graph.until(lambda: publish.heard)
    publish(messages.image(7, np.zeros((9, 9), np.float32), "32FC1"))
    graph.until(lambda: len(replies) == 4)
    assert (replies[-1].header.stamp.sec, verdict_from(replies[-1]).verdict) == (7, "review")
    assert "32FC1" in verdict_from(replies[-1]).reason
