"""Fusion of made-up measurements along a known seam."""

from dataclasses import replace

import numpy as np
import pytest

from weld_core.curves import nearest, resample
from weld_core.errors import Refusal
from weld_core.profile import Profile
from weld_core.seam import Seam
from weld_core.trajectory import JointLog
from weld_inspection.bead_scan import inspect_bead
from weld_tracking.correction import correct
from weld_tracking.joint import Joint
from weld_tracking.measuring import Measurement

X = np.arange(0, 0.2, 0.0005)
TRUTH = np.column_stack([X, 0.0015 * np.sin(X * 16), 0 * X])


def leg(*ends):
    points = resample(np.array(ends, float), 0.001)
    return Seam(points, np.tile((0.0, 0.0, 1.0), (len(points), 1)))


CAMERA = leg((0.006, -0.001, -0.002), (0.21, -0.001, -0.002))


def measured(points, *, gap=0.001, kind="butt", line=(0, -1, 0)):
    noisy = points + np.random.default_rng(0).normal(0, 2e-5, points.shape)
    return [Measurement(None, Joint(kind, 0j, gap, 0, 1), p, np.array(line)) for p in noisy]


def error(correction, truth=TRUTH):
    points = correction.seam.points
    return np.linalg.norm(points - nearest(truth, points)[1], axis=1).max()


def test_the_path_and_its_ends_are_the_lasers(cell):
    result = correct([CAMERA], [measured(TRUTH)], cell.settings.procedure)
    assert error(result) < 6e-5
    assert result.seam.points[[0, -1]] == pytest.approx(TRUTH[[0, -1]], abs=0.0006)
    assert result.offsets[0] == pytest.approx((0.001, 0.002), abs=1e-4)  # left, and up
    assert result.measured.all()


def test_a_tack_is_bridged_and_a_table_slot_is_dropped(cell):
    seen = TRUTH.copy()
    seen[100:120] += (0, 0.0012, 0.0008)
    slot = TRUTH[-1] + np.column_stack([X[1:30], 0 * X[1:30], np.full(29, -0.004)])
    result = correct([CAMERA], [measured(np.vstack([seen, slot]))], cell.settings.procedure)
    assert error(result) < 1e-4
    assert result.seam.length == pytest.approx(0.2, abs=0.001)
    assert np.flatnonzero(~result.measured)[[0, -1]] == pytest.approx((101, 118), abs=2)


def test_a_pass_with_the_laser_turned_round_is_stitched_on(cell):
    turned = measured(TRUTH[290:] + (0, 0.002, 0.0005), line=(0, 1, 0))
    assert (
        error(correct([CAMERA], [measured(TRUTH[:302]) + turned], cell.settings.procedure)) < 1e-4
    )


def test_a_corner_is_where_its_legs_meet(cell):
    legs = [leg((0, 0, 0), (0.1, 0, 0)), leg((0.1, 0, 0), (0.1, 0.1, 0))]
    truth = [resample(each.points, 0.0005) + (0.002, -0.001, 0) for each in legs]
    found = [measured(truth[0][:-8]), measured(truth[1][8:], line=(1, 0, 0))]
    points = correct(legs, found, cell.settings.procedure).seam.points
    assert np.linalg.norm(points - (0.102, -0.001, 0), axis=1).min() < 1e-4
    with pytest.raises(Refusal, match="butt and lap"):
        correct(legs, [found[0], measured(truth[1], kind="lap")], cell.settings.procedure)


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        ([], "only 0%"),
        (measured(TRUTH[:120]), "only 29%"),
        (measured(np.delete(TRUTH, np.s_[150:210], axis=0)), "lost the joint for 30 mm"),
        (measured(TRUTH[:300]) + measured(TRUTH[300:], gap=0.0035), r"gap is 3\.5 mm"),
    ],
)
def test_what_was_not_measured_or_gapes_is_refused(cell, found, cause):
    with pytest.raises(Refusal, match=cause):
        correct([CAMERA], [found], cell.settings.procedure)


def test_a_pose_is_unknown_outside_the_log_and_across_its_silences():
    log = JointLog(np.array([0, 0.01, 0.02, 0.5]), np.array([[0.0], [1], [2], [3]]))
    poses = log.at(np.array([-0.001, 0.015, 0.2, 0.6]))[:, 0]
    assert poses == pytest.approx([np.nan, 1.5, np.nan, np.nan], nan_ok=True)


def test_a_bead_is_measured_and_a_missing_one_fails():
    x = np.linspace(-0.01, 0.01, 2000)
    bare = Profile(0, x, 0 * x)
    welded = replace(bare, z=np.clip(0.002 * (1 - (x / 0.004) ** 2), 0, None))
    result = inspect_bead([(bare, welded)] * 20)
    assert (result.verdict, result.present) == ("review", 1)
    assert (result.width_mm, result.height_mm) == pytest.approx((7.4, 2), abs=0.15)
    assert inspect_bead([(bare, welded)] * 18 + [(bare, bare)] * 2).verdict == "nok"
    assert inspect_bead([]).verdict == "nok"


def test_a_joint_that_the_camera_took_for_another_kind_is_refused(cell):
    with pytest.raises(Refusal, match="camera saw a fillet and the laser a butt"):
        correct([replace(CAMERA, kind="fillet")], [measured(TRUTH)], cell.settings.procedure)
