"""Whole jobs in the simulated cell, with the shipped network."""

import re
from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from weld_cell.campaign import combine
from weld_cell.demo import Scenario, simulate
from weld_cell.record import Record
from weld_cell.report import write_report
from weld_core.curves import nearest, resample
from weld_perception.segmenter import Segmenter
from weld_sim.parts import PARTS


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter()


def test_the_demo_welds_without_pytorch(readme_demo):
    assert readme_demo["camera_offset_mm"]["mean"] < 2.47
    assert readme_demo["weld_error_mm"]["rms"] < 0.5
    assert readme_demo["coverage"] > 0.95


def test_the_report_has_its_pictures_inside(readme_demo):
    page = Path(readme_demo["report"]).read_text("utf-8")
    assert page.count("<svg") == 5
    assert [source[:11] for source in re.findall(r' src="([^"]*)', page)] == ["data:image/"] * 2


def test_the_bag_holds_the_sensors_and_tracks_again(readme_demo, weld):
    with AnyReader([Path(readme_demo["bag"])]) as bag:
        counts = {topic: info.msgcount for topic, info in bag.topics.items()}
        depth = bag.topics["/camera/camera/aligned_depth_to_color/image_raw"].connections
        connection, _, raw = next(bag.messages(depth))
        image = bag.deserialize(raw, connection.msgtype)
    assert counts["/joint_states"] > 1000
    assert (counts["/tf_static"], counts["/camera/camera/color/camera_info"]) == (1, 6)
    assert 400 < np.median(image.data.view("<u2")) < 700
    status, lines, _ = weld("track", readme_demo["bag"])
    assert (status, len(lines)) == (0, counts["/gocator/profile"])
    scan = lines[: len(lines) // 2]  # the rest is the inspection's pass over the bead
    assert np.mean([line["kind"] == "butt" for line in scan]) > 0.7


@pytest.mark.parametrize("part", PARTS)
def test_every_part_is_welded_with_the_wire_clear_while_scanning(part, simulated):
    run, folder = simulated(part)
    (seam,), truth = run.record.seams, run.record.truth
    verdict = "review" if part == "l_butt" else "ok"  # whose corner the laser cannot measure
    assert (run.record.status, seam.inspection.verdict) == ("done", verdict)
    worst_section_mm = {"lap": 0.2, "fillet": 0.06, "v_groove": 0.06}.get(part, 0.05)
    assert truth.bead_error_mm < worst_section_mm
    assert truth.weld_error_mm["rms"] < 0.5
    assert truth.coverage > 0.95
    assert Record.load(folder) == run.record
    tips = np.concatenate([run.world.tip_path(*window) for window in seam.scans_s])
    _, feet = nearest(resample(run.world.part.seam, 0.001), tips)
    # A fillet's walls rise at 45 degrees, and are the nearest that any surface comes.
    assert np.linalg.norm(tips - feet, axis=1).min() / 2**0.5 > 0.010


def test_the_laser_is_what_makes_the_weld_accurate(segmenter, tmp_path):
    def error(**options):
        run = simulate(Scenario("v_groove", 2, **options), segmenter, tmp_path)
        return run.record.truth.weld_error_mm["rms"]

    assert error(correcting=False) > 0.5
    assert error(arm="ideal") < 0.1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("no_seam", "no seam in view"), ("no_depth", "no depth"), ("out_of_reach", "reach")],
)
def test_a_fault_is_refused_and_nothing_moves(fault, cause, segmenter, tmp_path):
    run = simulate(Scenario(fault=fault), segmenter, tmp_path)
    assert run.record.status == "refused"
    assert cause in run.record.reason
    assert (run.world.controller.goals_run, run.world.controller.arcs) == (0, [])
    assert cause in write_report(tmp_path).read_text("utf-8")


def test_a_refusal_exits_with_1_and_earlier_results_are_kept(weld):
    status, (line,), err = weld("demo", "--fault", "no_depth", "--out", "run")
    assert (status, line["coverage"]) == (1, 0)
    assert "no depth" in err
    status, _, err = weld("demo", "--out", "run")
    assert status == 2
    assert "not empty" in err


def test_a_campaign_counts_any_refusal_as_no_coverage():
    def job(status, error):
        figures = {"mean": error, "rms": error, "max": error}
        return {
            "status": status,
            "coverage": 1,
            "touched": False,
            "stray_mm": 0,
            "camera_offset_mm": figures,
            "weld_error_mm": figures,
        }

    total = combine("all", [job("done", 0.1), job("done", 0.7), *[job("refused", None)] * 2])
    assert (total["coverage"], total["welded"], total["refused"]) == (0.5, 1, 2)
    assert total["camera_offset_mm"] == {"mean": 0.4, "max": 0.7}
    assert total["weld_error_mm"] == {"rms": 0.5, "max": 0.7}
