"""A job whose camera got the seam wrong, in the simulated cell."""

from dataclasses import replace

import numpy as np
import pytest

from weld_cell.bag import write_bag
from weld_cell.demo import Scenario, simulate
from weld_cell.sim_devices import SimCamera, TrustingOperator
from weld_core.curves import arclength, nearest, tangents
from weld_core.edits import NOT_EDITED, Edits
from weld_perception.segmenter import Segmenter
from weld_planning.survey import locate


@pytest.fixture(scope="module")
def look():
    """All jobs here see one part with an ideal arm, so each view of it is rendered once."""
    seen, look_afresh = {}, SimCamera.look

    def look_once(camera, after):
        world, now = camera.world, camera.world.clock.now()
        view = *world.controller.feedback().positions.round(4), len(world.beads(now))
        if view not in seen:
            return seen.setdefault(view, look_afresh(camera, after))
        frame, mask = seen[view]
        world.clock.sleep(2 / 30)
        camera.frames.append(frame := replace(frame, stamp=now + 1 / 30))
        return frame, mask

    return look_once


@pytest.fixture
def job(look, monkeypatch, tmp_path):
    """Runs a job whose operator approves the camera's seam, and then gives each answer in turn."""

    def mislocate(*arguments):
        """35 mm short at one end, and 12 mm to the side at the other."""
        seam = locate(*arguments)
        seam = seam.take(arclength(seam.points) > 0.035)
        aside = np.cross(seam.normals, tangents(seam.points))
        share = arclength(seam.points)[:, None] / seam.length
        return replace(seam, points=seam.points + 0.012 * share**2 * aside)

    def run(*answers):
        left = [None, *answers]

        def review(_, offer):
            answer = left.pop(0) if left else None
            if isinstance(answer, dict):
                return Edits(fingerprint=offer.fingerprint, **answer)
            return answer or offer.fingerprint

        monkeypatch.setattr(TrustingOperator, "review", review)
        return simulate(Scenario(arm="ideal"), Segmenter(None), tmp_path)

    monkeypatch.setattr(SimCamera, "look", look)
    monkeypatch.setattr("weld_planning.overview.locate", mislocate)
    return run


def test_a_joint_is_followed_out_of_the_window_and_past_the_cameras_end(job, weld, tmp_path):
    record = (run := job()).record
    assert record.status == "done", record.reason
    (entry,) = record.seams
    assert len(entry.rescans_s) == 1
    assert sum(event.startswith("approved") for _, event in record.events) == 2
    assert record.truth.coverage > 0.99
    assert record.truth.weld_error_mm["rms"] < 0.05
    assert entry.tacks_m

    status, lines, _ = weld("replay", write_bag(run, tmp_path))
    (replayed,), seam = lines[0]["seams"], entry.corrected_seam
    assert status == 0
    assert replayed["rescans_s"][0] == pytest.approx(entry.rescans_s[0], abs=0.1)
    along, feet = nearest(seam.points, path := np.array(replayed["corrected_m"]), extend=True)
    assert along[[0, -1]] == pytest.approx((0, seam.length), abs=0.001)
    assert np.abs(path - feet).max() < 0.05e-3


def test_the_new_path_is_welded_as_the_operator_trimmed_it(job):
    record = job({"procedures": {1: "general"}}, {"trim_mm": {1: (50, 50)}}).record
    assert record.status == "done", record.reason
    assert sum(event.startswith(NOT_EDITED) for _, event in record.events) == 1
    shown, tips = record.seams[0].camera_seam, np.array(record.truth.tip_m)
    along = nearest(shown.points, tips, extend=True)[0]
    assert along[[0, -1]] == pytest.approx((0, shown.length), abs=0.001)
    assert 0.3 < record.truth.coverage < 0.85


@pytest.mark.parametrize(("answer", "status"), [({"drop": {1}}, "dropped"), ("no", "refused")])
def test_a_new_path_that_is_not_agreed_is_neither_scanned_nor_welded(job, answer, status):
    run = job(answer)
    (entry,) = run.record.seams
    assert (entry.status, entry.rescans_s, run.world.controller.arcs) == (status, [], [])
