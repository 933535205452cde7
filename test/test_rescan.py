"""A job whose camera got the seam wrong, in the simulated cell."""

from dataclasses import replace

import numpy as np

from weld_cell import lookout
from weld_cell.demo import Scenario, simulate
from weld_core.curves import arclength, tangents
from weld_perception.segmenter import Segmenter
from weld_planning.survey import locate


def test_a_joint_is_followed_out_of_the_window_and_past_the_cameras_end(monkeypatch, tmp_path):
    def mislocate(*arguments):
        """35 mm short at one end, and 12 mm to the side at the other."""
        seam = locate(*arguments)
        seam = seam.take(arclength(seam.points) > 0.035)
        aside = np.cross(seam.normals, tangents(seam.points))
        share = arclength(seam.points)[:, None] / seam.length
        return replace(seam, points=seam.points + 0.012 * share**2 * aside)

    monkeypatch.setattr(lookout, "locate", mislocate)
    record = simulate(Scenario(arm="ideal"), Segmenter(None), tmp_path).record
    assert record.status == "done", record.reason
    assert len(record.seams[0].rescans_s) == 1
    assert sum(event.startswith("approved") for _, event in record.events) == 2
    assert record.truth.coverage > 0.99
    assert record.truth.weld_error_mm["rms"] < 0.05
    assert record.seams[0].tacks_m
