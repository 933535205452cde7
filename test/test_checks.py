"""The last check, on goals that were good until one thing about them was spoilt."""

from dataclasses import replace

import numpy as np
import pytest
from seams import LINE, SPEED, box, circle, motion_in, seam

from weld_planning.checks import Move
from weld_planning.kinematics import solve_afar
from weld_planning.planner import Berth, Unreachable
from weld_planning.timing import time_waypoints

SLIGHT = Berth(0.002, 0.002, 0.002)


@pytest.fixture(scope="module")
def motion(backend):
    return motion_in(backend)


@pytest.fixture(scope="module")
def good(motion):
    return motion.weld(seam(circle(37)), SPEED)[0].work


def rows(move, chosen):
    return replace(
        move,
        times=move.times[chosen],
        positions=move.positions[chosen],
        velocities=move.velocities[chosen],
    )


def with_row(move, field, row, change):
    values = getattr(move, field).copy()
    values[row] = change(values[row])
    return replace(move, **{field: values})


def test_a_good_goal_passes_only_from_where_it_starts(motion, good):
    motion.check(good, good.positions[0] + 5e-5)
    for here in (good.positions[0] + 2e-4, np.full(6, np.nan)):
        with pytest.raises(Unreachable, match="from the goal's start"):
            motion.check(good, here)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda m: with_row(m, "positions", 9, lambda q: q + 2e-4), "off its path"),
        (lambda m: with_row(m, "positions", 9, lambda q: q * np.nan), "not a number"),
        (
            lambda m: with_row(m, "positions", 9, lambda q: q + (0, 0, 0, 0, 0, 7)),
            "joint_6 .* limit",
        ),
        (lambda m: with_row(m, "velocities", -1, lambda v: v + 1e-3), "at rest"),
        (lambda m: with_row(m, "times", 9, lambda t: t + 0.0004), "whole milliseconds"),
        (lambda m: with_row(m, "times", 9, lambda t: 0), "must rise"),
        (lambda m: rows(m, np.r_[0:3, 12 : len(m.times)]), "off its path"),
        (lambda m: rows(m, np.zeros(201, int)), "201 points"),
        (lambda m: rows(m, [0]), "1 points"),
    ],
)
def test_a_spoilt_goal_is_rejected(motion, good, spoil, cause):
    with pytest.raises(Unreachable, match=cause):
        motion.check(spoil(good), good.positions[0])


def test_a_circle_of_the_right_shape_and_the_wrong_speed_is_rejected(motion, good):
    faster = replace(good, times=(good.times / 1.03).round(3), velocities=good.velocities * 1.03)
    with pytest.raises(Unreachable, match="speed would not be 8 mm/s"):
        motion.check(faster, good.positions[0])


def test_a_path_that_stops_short_is_rejected(motion, good):
    short = with_row(rows(good, slice(0, -6)), "velocities", -1, lambda v: 0)
    with pytest.raises(Unreachable, match=r"the goal ends [\d.]+ mm from"):
        motion.check(short, good.positions[0])


def test_a_wrist_flip_is_rejected_although_every_point_is_on_the_seam(motion):
    robot, move = motion.cell.robot, motion.weld(seam(LINE), SPEED)[0].work
    poses = robot.base_from("tcp", move.positions[3:])
    flipped = solve_afar(robot, poses, motion.cell.home, -np.sign(move.positions[3:, 4]))
    assert robot.tip(flipped) == pytest.approx(poses[:, :3, 3], abs=2e-4)
    with pytest.raises(Unreachable, match="flip through a singularity"):
        motion.check(with_row(move, "positions", slice(3, None), lambda q: flipped), move.at(0))


def test_a_planner_that_reports_success_for_half_of_the_way_is_not_believed(motion, monkeypatch):
    monkeypatch.setattr(motion.planner, "connect", lambda a, b, berth: np.array([a, (a + b) / 2]))
    with pytest.raises(Unreachable, match="only a part of the way"):
        motion.transit(*motion.cell.views[:2])


def test_a_thin_sheet_between_two_free_points_is_found(backend):
    motion = motion_in(backend, fixtures=[box((0.55, 0.1, 0), (1.15, 0.1005, 1.5))])
    ends = motion.cell.home + np.outer([-0.6, 1.6], np.eye(6)[0])
    assert not motion.planner.collides(ends, SLIGHT).any()
    with pytest.raises(Unreachable, match="hits fixture 1"):
        motion.check(Move.of(time_waypoints(motion.cell.robot, ends, 0.25), SLIGHT), ends[0])


@pytest.mark.parametrize(
    ("joint", "seconds", "cause"), [(0, 0.5, "transit_speed_mm_s"), (5, 0.1, "joint_6 .* too fast")]
)
def test_a_free_move_that_is_too_fast_is_rejected(motion, joint, seconds, cause):
    ends = motion.cell.home + np.outer([0, -0.5], np.eye(6)[joint])
    with pytest.raises(Unreachable, match=cause):
        motion.check(Move(np.array([0, seconds]), ends, 0 * ends, SLIGHT, None), ends[0])
