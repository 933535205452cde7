"""Inspection as the job's last step."""

from dataclasses import replace

import numpy as np
import pytest
from test_job import BUTT, FILLET, GROOVE, Operator, resume, run, set_up

from weld_cell.bead_trials import size_errors
from weld_cell.bead_work import welded_seam
from weld_cell.fault_campaign import timeline
from weld_cell.record import Record
from weld_cell.report import write_report
from weld_core.errors import Refusal
from weld_inspection.verdicts import PhotoVerdict
from weld_sim.beads import Defect
from weld_sim.faults import Fault


@pytest.mark.parametrize(
    ("number", "defect", "name"),
    [
        (GROOVE, Defect("underfill", 0.0008), "underfill"),
        (FILLET, Defect("undercut", 0.0004), "undercut"),
    ],
)
def test_a_bad_bead_holds_the_job_until_the_operator_resumes_it(tmp_path, number, defect, name):
    job, world = set_up(tmp_path, number)
    world.defects = [defect]
    job.run()
    (seam,) = (record := Record.load(tmp_path)).seams
    assert (record.status, seam.inspection.verdict, name in record.reason) == ("held", "nok", True)
    errors = size_errors(seam.inspection.laser, *world.beads(np.inf), welded_seam(seam))
    assert max(each.max() for size, each in errors.items() if size.endswith("_mm")) < 0.05
    record = resume(tmp_path, number, world)
    assert (record.status, record.seams[0].inspection, len(world.arcs())) == (
        "done",
        seam.inspection,
        1,
    )
    page = write_report(tmp_path).read_text("utf-8")
    assert all(text in page for text in ("<b>nok</b>", name, "data:image/png", "cannot see cracks"))


def silent(photo):
    raise Refusal("the inspection node did not answer")


@pytest.mark.parametrize(
    ("inspector", "outcome"),
    [(lambda photo: PhotoVerdict(verdict="nok"), ("held", "nok")), (silent, ("done", "review"))],
)
def test_the_photo_has_its_say(tmp_path, inspector, outcome):
    record, _ = run(tmp_path, inspector=inspector)
    inspection = record.seams[0].inspection
    assert (record.status, inspection.verdict, inspection.laser.verdict) == (*outcome, "ok")


def test_a_bead_that_was_not_inspected_is_inspected_on_resuming(tmp_path):
    job, world = set_up(tmp_path, fault=Fault("laser_silent", timeline(BUTT)[2]))
    job.run()
    (seam,) = (record := job.journal.record).seams
    assert (record.status, seam.status, seam.inspection) == ("refused", "welded", None)
    world.fault.kind, record.approval = "", None
    job.devices = replace(job.devices, operator=(operator := Operator({"drop": {1}})))
    job.run()
    assert (record.status, seam.inspection.verdict) == ("done", "ok")
    assert (len(operator.offers), len(world.arcs())) == (2, 1)
