"""Fusion of made-up measurements along a known seam."""

from dataclasses import replace

import numpy as np
import pytest

from weld_core.curves import nearest, resample
from weld_core.errors import Refusal
from weld_core.geometry import pose_from_axes
from weld_core.profile import Profile
from weld_core.seam import Seam
from weld_core.trajectory import JointLog
from weld_tracking.correction import correct
from weld_tracking.joint import Joint
from weld_tracking.measuring import Measurement, Sighting, measure_at
from weld_tracking.rescan import better_path

X = np.arange(0, 0.2, 0.0005)
TRUTH = np.column_stack([X, 0.0015 * np.sin(X * 16), 0 * X])
BLANK = Profile(0, np.linspace(-0.01, 0.01, 400), np.full(400, np.nan))


def leg(*ends):
    points = resample(np.array(ends, float), 0.001)
    return Seam(points, np.tile((0.0, 0.0, 1.0), (len(points), 1)))


CAMERA = leg((0.006, -0.001, -0.002), (0.21, -0.001, -0.002))


def above(point, line, profile=BLANK):
    return Sighting(profile, pose_from_axes(point, np.array([0, 0, 1.0]), np.array(line, float)))


def measured(points, *, gap=0.001, kind="butt", line=(0, -1, 0), place=0j, lean=0.0):
    """The laser over each point, seeing the joint at ``place`` in its window."""
    noisy = points + np.random.default_rng(0).normal(0, 2e-5, points.shape)
    joint = Joint(kind, place, gap, 0, 1, (np.exp(1j * lean),) * 2)
    return [
        Measurement(
            BLANK,
            above(p - place.real * np.array(line) - (0, 0, place.imag), line).base_from_laser,
            joint,
            p,
        )
        for p in noisy
    ]


def unmeasured(points, height=np.nan):
    return [above(p, (0, -1, 0), Profile(0, BLANK.x, 0 * BLANK.x + height)) for p in points]


def limits(cell):
    return cell.settings.procedure, cell.settings.laser


def error(correction, truth=TRUTH):
    points = correction.seam.points
    return np.linalg.norm(points - nearest(truth, points)[1], axis=1).max()


def test_the_path_and_its_ends_are_the_lasers(cell):
    result = correct([CAMERA], [measured(TRUTH)], *limits(cell))
    assert error(result) < 6e-5
    assert result.seam.points[[0, -1]] == pytest.approx(TRUTH[[0, -1]], abs=0.0006)
    assert result.offsets[0] == pytest.approx((0.001, 0.002), abs=1e-4)  # left, and up
    assert result.measured.all()


def test_a_tack_is_bridged_and_a_table_slot_is_dropped(cell):
    seen = TRUTH.copy()
    seen[100:120] += (0, 0.0012, 0.0008)
    slot = TRUTH[-1] + np.column_stack([X[1:30], 0 * X[1:30], np.full(29, -0.004)])
    tack = unmeasured(TRUTH[100:120], 0.001)
    result = correct([CAMERA], [measured(np.vstack([seen, slot])) + tack], *limits(cell))
    assert result.tacks == pytest.approx(np.array([[0.05, 0.06]]), abs=0.0015)
    assert error(result) < 1e-4
    assert result.seam.length == pytest.approx(0.2, abs=0.001)
    assert np.flatnonzero(~result.measured)[[0, -1]] == pytest.approx((101, 118), abs=2)


def test_a_short_stretch_past_a_tack_at_the_end_is_welded(cell):
    stub = TRUTH[-6:] + (0, 0.00025, 0)
    found = measured(TRUTH[:-26]) + unmeasured(TRUTH[-26:-6], 0.001) + measured(stub)
    end = correct([CAMERA], [found], *limits(cell)).seam.points[-1]
    assert end == pytest.approx(stub[-1], abs=0.0003)


def test_a_joint_is_followed_to_its_end_where_the_line_reaches_over_onto_the_table(cell):
    x = np.linspace(-0.01, 0.01, 1400)
    z = np.select([x > 0.005, x > 0.0005, x > -0.0005], [-0.004, 0.0001, np.nan], -0.0001)
    poses = np.array([above(point, (0, -1, 0)).base_from_laser for point in TRUTH[-8:]])
    aslant = [*measure_at([Profile(0, x, z)] * 8, poses)]
    assert not any(isinstance(each, Measurement) for each in aslant)
    seam = correct([CAMERA], [measured(TRUTH[:-8]) + aslant], *limits(cell)).seam
    assert seam.points[-1] == pytest.approx(TRUTH[-1], abs=0.0003)


def test_a_flush_gap_among_dropouts_is_known_by_its_neighbours(cell):
    x = np.linspace(-0.01, 0.01, 1400)
    holes = (np.abs(x[:, None] - (-0.006, 0, 0.007)) < 0.0004).any(axis=1)
    poses = np.array([above(point, (0, -1, 0)).base_from_laser for point in TRUTH[100:124]])
    flush = [*measure_at([Profile(0, x, np.where(holes, np.nan, 0))] * len(poses), poses)]
    assert not any(isinstance(each, Measurement) for each in flush)
    found = measured(TRUTH[:100]) + flush + measured(TRUTH[124:])
    result = correct([CAMERA], [found], *limits(cell))
    assert result.measured.all()
    assert error(result) < 6e-5


def test_a_gap_that_is_crossed_aslant_is_not_taken_for_wider(cell):
    found = measured(
        TRUTH * (1, 0, 0), gap=0.0029 / np.cos(0.5), line=(np.sin(0.5), -np.cos(0.5), 0)
    )
    assert correct([CAMERA], [found], *limits(cell)).measured.all()


def test_a_pass_with_the_laser_turned_round_is_stitched_on(cell):
    turned = measured(TRUTH[290:] + (0, 0.002, 0.0005), line=(0, 1, 0))
    assert error(correct([CAMERA], [measured(TRUTH[:302]) + turned], *limits(cell))) < 1e-4


def test_a_corner_is_where_its_legs_meet(cell):
    legs = [leg((0, 0, 0), (0.1, 0, 0)), leg((0.1, 0, 0), (0.1, 0.1, 0))]
    truth = [resample(each.points, 0.0005) + (0.002, -0.001, 0) for each in legs]
    found = [measured(truth[0][:-8]), measured(truth[1][8:], line=(1, 0, 0))]
    points = correct(legs, found, *limits(cell)).seam.points
    assert np.linalg.norm(points - (0.102, -0.001, 0), axis=1).min() < 1e-4
    with pytest.raises(Refusal, match="butt and lap"):
        correct(legs, [found[0], measured(truth[1], kind="lap")], *limits(cell))


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        ([], "only 0%"),
        (measured(TRUTH[:120]), "only 29%"),
        (measured(np.delete(TRUTH, np.s_[150:210], axis=0)), "lost the joint for 30 mm"),
        (measured(TRUTH[:150]) + unmeasured(TRUTH[150:180], 0) + measured(TRUTH[180:]), "no tack"),
        (
            measured(TRUTH[:150]) + unmeasured(TRUTH[150:210], 0.001) + measured(TRUTH[210:]),
            "max_bridge",
        ),
        (
            measured(TRUTH[:380]) + measured(TRUTH[380:], place=-0.0055j),
            "leaves the laser's window",
        ),
        (measured(TRUTH[:300]) + measured(TRUTH[300:], gap=0.0035), r"gap is 3\.5 mm"),
    ],
)
def test_what_was_not_measured_or_gapes_is_refused(cell, found, cause):
    with pytest.raises(Refusal, match=cause):
        correct([CAMERA], [found], *limits(cell))


@pytest.mark.parametrize("yaw", [0, 0.26, np.pi])
def test_the_torch_angle_is_the_joints_however_the_laser_cuts_it(cell, yaw):
    line, lean = (np.sin(yaw), -np.cos(yaw), 0), np.arctan(np.tan(0.2) * np.cos(yaw))
    found = measured(TRUTH * (1, 0, 0), line=line, lean=lean)
    normals = correct([CAMERA], [found], *limits(cell)).seam.normals
    assert np.abs(normals - (0, np.sin(0.2), np.cos(0.2))).max() < 0.002


def test_a_joint_that_ends_within_the_scan_needs_no_other(cell):
    overrun = unmeasured(np.array([[-0.01, 0, 0], [0.22, 0, 0]]))
    assert better_path([CAMERA], [measured(TRUTH) + overrun], cell.settings.laser) is None
    assert better_path([CAMERA], [overrun], cell.settings.laser) is None


def test_a_joint_that_leaves_the_window_is_followed_to_the_cameras_end(cell):
    truth = TRUTH + np.outer(X, (0, 0.05, 0))
    found = measured(truth[:280]) + measured(truth[280:300], place=0.008) + unmeasured(truth[300:])
    points = better_path([CAMERA], [found], cell.settings.laser).points
    assert points[-1, 0] == pytest.approx(0.21, abs=0.001)
    assert np.linalg.norm(points - nearest(truth, points, extend=True)[1], axis=1).max() < 0.003


def test_where_the_cameras_path_swerves_off_the_joint_the_new_one_does_not(cell):
    swerving = leg((0, 0, 0), (0.07, 0, 0), (0.1, 0.02, 0), (0.13, 0, 0), (0.2, 0, 0))
    overrun = unmeasured(np.array([[-0.015, 0, 0], [0.215, 0, 0]]))
    found = measured(np.delete(TRUTH, np.s_[140:260], axis=0)) + overrun
    points = better_path([swerving], [found], cell.settings.laser).points
    assert np.linalg.norm(points - nearest(TRUTH, points)[1], axis=1).max() < 0.002


@pytest.mark.parametrize(("degrees", "closes"), [(200, False), (320, True)])
def test_a_joint_that_runs_on_is_followed_round_its_curve(cell, degrees, closes):
    angles = np.radians(np.arange(0, degrees, 0.5))
    arc = 0.05 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    found = [measured(point[None], line=point)[0] for point in arc]
    path = better_path([leg(*arc[20:-20])], [found], cell.settings.laser)
    assert path.closed == closes
    assert path.length > 0.05 * angles[-1] + 0.03
    assert np.linalg.norm(path.points, axis=1) == pytest.approx(0.05, abs=0.003)


def test_a_pose_is_unknown_outside_the_log_and_across_its_silences():
    log = JointLog(np.array([0, 0.01, 0.02, 0.5]), np.array([[0.0], [1], [2], [3]]))
    poses = log.at(np.array([-0.001, 0.015, 0.2, 0.6]))[:, 0]
    assert poses == pytest.approx([np.nan, 1.5, np.nan, np.nan], nan_ok=True)


def test_a_joint_that_the_camera_took_for_another_kind_is_refused(cell):
    with pytest.raises(Refusal, match="camera saw a fillet and the laser a butt"):
        correct([replace(CAMERA, kind="fillet")], [measured(TRUTH)], *limits(cell))
