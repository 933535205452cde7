"""The job on short seams, with an operator who edits, parts that move, and interruptions."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import cKDTree

from weld_cell.fault_campaign import make_job, scene, timeline, try_fault
from weld_cell.guard import Guard
from weld_cell.record import Record
from weld_cell.report import write_report
from weld_core.curves import nearest, resample
from weld_core.edits import Edits
from weld_planning.backends import make_motions
from weld_planning.shift import shift
from weld_planning.views import View
from weld_sim.faults import KINDS, OF_THE_CONTROLLER, Fault
from weld_sim.scoring import score

BUTT, FILLET, GROOVE = 0, 1, 3


class Operator:
    """Asks for each of the edits in turn, and then approves."""

    def __init__(self, *edits):
        self.edits, self.offers = [*edits], []

    def review(self, offer):
        self.offers.append(offer)
        if self.edits:
            return Edits(**{"fingerprint": offer.fingerprint} | self.edits.pop(0))
        return offer.fingerprint


def set_up(folder, number=BUTT, fault=None, settings=None, **devices):
    world = scene(number).world(fault or Fault())
    job = make_job(scene(number), world, folder)
    job.devices = replace(job.devices, **devices)
    if settings:
        job.cell = replace(job.cell, settings=job.cell.settings.model_copy(update=settings))
        job.motions, job.journal.record.cell = make_motions(job.cell), job.cell.settings
        job.devices.tracker.cell = job.cell
        job.devices = replace(job.devices, guard=Guard(job.cell, world.controller, world.clock))
    return job, world


def run(folder, *arguments, **options):
    job, world = set_up(folder, *arguments, **options)
    job.run()
    return Record.load(folder), world


def resume(folder, number, world):
    """As another process would: from the folder alone."""
    job = make_job(scene(number), world, folder)
    job.journal.record = Record.load(folder)
    for motion in job.motions.values():
        motion.planner.set_obstacles(np.empty((0, 3)))
    job.run()
    return Record.load(folder)


def procedures(cell, **changes):
    own = cell.settings.procedure
    return {"procedures": {name: own.model_copy(update=new) for name, new in changes.items()}}


def test_a_dry_run_is_lifted_and_strikes_no_arc(tmp_path):
    job, world = set_up(tmp_path, settings={"welding": False})
    job.run()
    (seam,) = job.journal.record.seams
    assert (job.journal.record.status, seam.status) == ("done", "rehearsed")
    assert world.controller.welder.changes == []
    tips, true = world.tip_path(1000, world.clock.now()), resample(world.part.seam, 0.001)
    heights = cKDTree(tips).query(true)[0]
    assert heights == pytest.approx(0.01, abs=0.001)


def test_a_seam_is_trimmed_and_reversed_as_the_operator_saw_it(tmp_path):
    operator = Operator({"trim_mm": {1: (20, 0)}, "reverse": {1}})
    record, world = run(tmp_path, operator=operator)
    whole, wanted = (offer.seams[1] for offer in operator.offers)
    assert record.approval == operator.offers[1].fingerprint != operator.offers[0].fingerprint
    assert wanted.length == pytest.approx(whole.length - 0.02, abs=1e-4)
    tips = world.tip_path(*world.arcs()[0])
    along = nearest(whole.points, tips[[0, -1]], extend=True)[0]
    assert along[0] > whole.length - 0.004
    assert along[1] == pytest.approx(0.02, abs=0.002)
    assert [(left.length_mm, left.wanted) for left in record.unwelded] == [(20, False)]
    assert record.status == "done"


def test_a_bad_edit_changes_nothing_and_a_dropped_seam_is_not_touched(tmp_path):
    operator = Operator(
        {"reverse": {1}, "drop": {2}},
        {"trim_mm": {1: (50, 50)}},
        {"procedures": {1: "other"}},
        {"drop": {1}, "fingerprint": "stale"},
        {"drop": {1}},
    )
    record, world = run(tmp_path, operator=operator)
    causes = [event for _, event in record.events if "not made" in event]
    for cause, words in zip(
        causes, ["no seam 2", "be left", "'other'", "other seams"], strict=True
    ):
        assert words in cause
    assert len({offer.fingerprint for offer in operator.offers}) == 1
    assert (record.status, record.approval, record.seams[0].status) == ("done", None, "dropped")
    assert world.controller.goals_run == 0


def test_each_seam_gets_its_procedures_job_speed_and_stick_out(tmp_path, cell):
    own = {"job": 5, "speed_mm_s": 12, "stick_out_mm": 18}
    record, world = run(tmp_path, settings=procedures(cell, laps={"joints": ("lap",)}, butts=own))
    (seam,), ((start, stop),) = record.seams, record.seams[0].arcs_s
    assert (seam.procedure, world.controller.welder.changes[0][1].job) == ("butts", 5)
    assert seam.corrected_seam.length / (stop - start) == pytest.approx(0.012, rel=0.04)
    at_15_mm = world.tip_path(start, stop)
    above = np.linalg.norm(at_15_mm - nearest(world.part.seam, at_15_mm, extend=True)[1], axis=1)
    assert np.median(above) == pytest.approx(0.003, abs=0.0004)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"joints": ("lap",)}, "no procedure"), ({"max_groove_mm": 3}, "needs several passes")],
)
def test_no_arc_is_struck_without_a_fitting_procedure(tmp_path, cell, change, cause):
    record, world = run(tmp_path, GROOVE, settings=procedures(cell, only=change))
    assert cause in record.reason
    assert world.controller.welder.changes == []


class OperatorOfAnotherJob:
    def review(self, offer):
        return "0" * 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"settings": {"calibration": None}}, "no calibration"),
        ({"fault": Fault("camera_frozen", 900)}, "stale"),
        ({"operator": OperatorOfAnotherJob()}, "did not approve"),
    ],
)
def test_nothing_moves_on_doubtful_data(tmp_path, options, cause):
    record, world = run(tmp_path, **options)
    assert cause in record.reason
    assert world.controller.goals_run == 0


@pytest.mark.parametrize(("size", "cause"), [(0, "has moved by"), (1, "moved")])
def test_the_approval_lapses_if_the_part_moves(tmp_path, size, cause):
    record, world = run(tmp_path, fault=Fault("part_moved", timeline(BUTT)[1] - 12, size, 0.3))
    assert cause in record.reason
    assert (record.approval, world.controller.arcs) == (None, [])
    assert "lapsed" in resume(tmp_path, BUTT, world).reason
    assert world.controller.arcs == []


def test_a_glare_that_spreads_with_the_exposure_is_no_move(cell):
    frame, mask = scene(BUTT).frame, scene(BUTT).mask
    view = View(frame, cell.robot.base_from("camera", cell.home), mask)
    brighter = np.clip(3.0 * frame.color, 0, 255).astype(np.uint8)
    seam = np.argwhere(mask.grey > 127)[::20, ::-1]
    assert shift(brighter, view, [seam], cell.settings.table) < 0.1e-3


@pytest.mark.parametrize(("number", "share"), [(BUTT, 0.3), (FILLET, 0.6)])
def test_an_interrupted_seam_resumes_with_an_overlap(tmp_path, number, share):
    _, lit, out, _ = timeline(number)
    record, world = run(tmp_path, number, Fault("e_stop", lit + share * (out - lit)))
    assert (record.status, record.seams[0].status) == ("interrupted", "struck")
    assert "emergency stop" in write_report(tmp_path).read_text("utf-8")
    world.fault.kind = world.controller.fault = ""
    record = resume(tmp_path, number, world)
    assert (record.status, record.seams[0].inspection.verdict) == ("done", "ok")
    first, second = (world.tip_path(*arc) for arc in world.arcs())
    assert 0.003 < nearest(second, first[-1:])[0][0] < 0.02
    result = score(world, world.controller.arm.robot, [])
    assert result.coverage > 0.97
    assert result.weld_errors.max() < 0.001


def test_a_job_that_dies_in_mid_weld_has_a_report_and_can_be_approved_again(tmp_path, weld):
    job, world = set_up(tmp_path)
    feedback, dies_at = world.controller.feedback, timeline(BUTT)[1] + 3
    world.controller.feedback = lambda: feedback() if world.clock.now() < dies_at else sys.exit()
    with pytest.raises(SystemExit):
        job.run()
    status, (line,), _ = weld("report", tmp_path)
    assert status == 0
    assert "butt, struck" in Path(line["report"]).read_text("utf-8")

    world.controller.feedback, world.controller.fault = feedback, ""
    world.clock.sleep(1)
    job = make_job(scene(BUTT), world, tmp_path)
    job.journal.record = Record.load(tmp_path).model_copy(update={"approval": None})
    job.devices = replace(job.devices, operator=(operator := Operator({"reverse": {1}})))
    job.run()
    assert (job.journal.record.status, len(operator.offers)) == ("done", 2)
    assert any("partly welded" in event for _, event in job.journal.record.events)


def test_an_end_that_the_laser_cannot_confirm_is_left_and_named(tmp_path):
    job, world = set_up(tmp_path)
    profiles = job.devices.tracker.profiles

    def far_from_the_end(profile):
        aim = world.controller.true_pose("laser", np.array([profile.stamp]))[0, :3, 3]
        return np.linalg.norm(aim - world.part.seam[-1]) > 0.02

    job.devices.tracker.profiles = lambda window: [*filter(far_from_the_end, profiles(window))]
    job.run()
    (left,), record = job.journal.record.unwelded, job.journal.record
    assert record.status == "partial"
    assert 0.6 < score(world, job.cell.robot, []).coverage < 0.95
    assert cKDTree(left.ends_m).query(world.part.seam[-1])[0] < 0.015
    assert "the laser saw no open joint" in record.reason
    assert left.text in write_report(tmp_path).read_text("utf-8")


def test_a_full_disk_stops_the_job_and_the_record_says_so(tmp_path):
    record, world = run(tmp_path, fault=Fault("disk_full", timeline(BUTT)[1] - 12))
    assert (record.status, world.controller.arcs) == ("interrupted", [])
    assert "No space left" in record.reason


@pytest.mark.parametrize("delay", [0.3, 1])
def test_profiles_that_fall_behind_do_not_shift_the_weld(tmp_path, delay):
    """Sizes 0.3 and 1 are delays of 250 and 800 ms. They begin well before the scan."""
    record, world = run(tmp_path, fault=Fault("laser_late", timeline(BUTT)[0] + 0.5, delay))
    assert record.seams[0].status == "welded"
    assert score(world, world.controller.arm.robot, []).weld_errors.max() < 0.001


@pytest.mark.parametrize("kind", KINDS)
def test_each_fault_under_the_arc_ends_well(kind, monkeypatch):
    lit = timeline(BUTT)[1]
    onset = lit - 0.02 if kind == "goal_rejected" else lit + 2
    monkeypatch.setattr("weld_cell.fault_campaign._draw", lambda seed: Fault(kind, onset, 0.6))
    job = try_fault(1)
    assert job["failures"] == []
    if kind in OF_THE_CONTROLLER:
        assert job["status"] == "interrupted"
    if kind in ("slow_down", "e_stop"):
        assert "the arc stayed on" in try_fault(1, guarded=False)["failures"]


def test_a_sample_of_the_fault_campaign(weld, monkeypatch):
    def here(work, seeds, chunk):  # where the scenes are cached already
        return map(pickle.loads(pickle.dumps(work)), seeds)

    monkeypatch.setattr("weld_cell.fault_campaign.in_workers", here)
    status, (*jobs, total), _ = weld("evaluate", "faults", "--jobs", 4)
    assert (status, total["jobs"], total["failed"]) == (0, 4, 0)
    assert [job["under_arc"] for job in jobs[:2]] == [False, True]
