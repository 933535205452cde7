"""Holds, scans, free moves and the order of seams, on both back ends."""

from itertools import pairwise, permutations

import numpy as np
import pytest
from scipy.spatial import cKDTree
from seams import ELL, LINE, SLANT, SPEED, UP, box, circle, motion_in, poses_of, seam

from weld_core.curves import arclength, interpolate, nearest, resample, tangents
from weld_core.geometry import dot, unit
from weld_planning.kinematics import agility, solve_afar, wound
from weld_planning.planner import Unreachable
from weld_planning.transit import short_order

ALONG_Y = np.array([(0.7, -0.25, 0.01), (0.7, 0.25, 0.01)])
SQUARE = (0.65, -0.05, 0.01) + 0.1 * np.array(
    [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 0)]
)
RIGID = {"work_tolerance_deg": 0, "travel_tolerance_deg": 0}


@pytest.fixture(scope="module")
def motion(backend):
    return motion_in(backend)


def test_any_pose_away_from_a_singularity_is_solved_in_the_posture_asked_for(cell):
    rng, robot = np.random.default_rng(0), cell.robot
    truth = rng.uniform((-1, -0.2, 0.7, -3, -2.5, -3), (1, 1.2, 2.7, 3, 2.5, 3), (500, 6))
    truth = truth[np.abs(agility(robot, truth)) > 0.06]
    found = solve_afar(robot, robot.base_from("tcp", truth), cell.home, np.sign(truth[:, 4]))
    assert wound(found, truth) == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize(("work", "travel"), [(45, 10), (35, -12), (55, 0)])
@pytest.mark.parametrize("way", [1, -1])
def test_the_wire_has_the_procedures_angles(backend, work, travel, way):
    procedure = {"work_angle_deg": work, "travel_angle_deg": travel, **RIGID}
    motion, points = motion_in(backend, procedure=procedure), LINE[::way] + (0, 0, 0.1)
    (weld,) = motion.weld(seam(points, SLANT, "fillet"), SPEED)
    wire, forward = poses_of(motion, weld.work)[:, :3, 2], unit(points[1] - points[0])
    assert np.degrees(np.arcsin(wire @ forward)) == pytest.approx(travel, abs=0.1)
    across = wire @ np.cross(forward, UP)
    assert np.degrees(np.arctan2(-wire[:, 2], np.abs(across))) == pytest.approx(work, abs=0.1)


def test_the_nozzle_keeps_the_procedures_stick_out(backend, cell):
    motion = motion_in(backend, procedure={"stick_out_mm": 20, "travel_angle_deg": 0, **RIGID})
    (weld,) = motion.weld(seam(LINE), SPEED)
    drawn_tip = cell.robot.tip(weld.work.positions)  # 15 mm out of the nozzle
    assert drawn_tip[:, 2] == pytest.approx(0.015, abs=1e-6)


def test_the_tool_turns_ahead_of_what_stands_beside_each_end(backend):
    """A wall behind the start and one past the end: the laser must swing round on the way."""
    walls = [box((0.6, y, 0), (0.8, y + 0.02, 0.12)) for y in (-0.34, 0.32)]
    motion = motion_in(backend, fixtures=walls)
    (weld,) = motion.weld(seam(ALONG_Y), SPEED)
    toward_laser = poses_of(motion, weld.work)[:, :3, 0]
    assert toward_laser[0, 1] > -0.3
    assert toward_laser[-1, 1] < 0.3


def test_the_tool_leans_within_its_tolerance_and_only_if_it_must(backend):
    beside = [box((0.7095, -0.02, 0), (0.72, 0.02, 0.06))]
    motion = motion_in(backend, fixtures=beside)
    (weld,) = motion.weld(seam(ALONG_Y), SPEED)
    wire = poses_of(motion, weld.work)[:, :3, 2]
    lean = np.degrees(np.arctan2(wire[:, 0], -wire[:, 2]))
    assert 3 < lean.max() <= 7.05
    assert np.abs(lean).min() < 0.05
    with pytest.raises(Unreachable, match="hits fixture 1"):
        motion_in(backend, fixtures=beside, procedure=RIGID).weld(seam(ALONG_Y), SPEED)


@pytest.mark.parametrize(
    "points",
    [LINE, ELL, circle(200), circle(200, 0.02), SQUARE],
    ids=["line", "corner", "circle", "ring", "square"],
)
def test_scans_cover_the_seam_squarely_and_stand_like_the_weld(motion, points):
    plan, aims = motion.rehearse(seam(points), SPEED), []
    path, corners = resample(points, 1e-4), points * (len(points) <= 5)
    for scan in (scan for leg in plan.scans for scan in leg):
        laser = poses_of(motion, scan.work, "laser")
        along, feet = nearest(path, laser[:, :3, 3])
        there = np.linalg.norm(laser[:, :3, 3] - feet, axis=1) < 3e-4
        there &= cKDTree(corners).query(feet)[0] > 0.001
        skew = dot(interpolate(along, arclength(path), tangents(path)), laser[:, :3, 0])[there]
        assert np.abs(skew).max() < np.sin(np.radians(31 if 2 < len(points) <= 5 else 20))
        assert poses_of(motion, scan.work)[:, 2, 3].min() > 0.01 + 0.015
        aims.append(laser[:, :3, 3])
    apart = np.linalg.norm(resample(points, 0.002)[:, None] - np.concatenate(aims), axis=2)
    assert apart.min(axis=1).max() < 0.001
    assert len(plan.weld) == 1
    assert plan.unlikeness < 0.2


def test_the_tool_turns_far_less_than_the_corner_that_it_takes(motion):
    (weld,) = motion.rehearse(seam(ELL), SPEED).weld
    poses = poses_of(motion, weld.work)
    toward_laser = poses[np.linalg.norm(poses[:, :3, 3] - ELL[1], axis=1) < 0.015, :3, 0]
    assert toward_laser[0] @ toward_laser[-1] > np.cos(np.radians(55))


def test_scans_that_one_goal_cannot_hold_overlap(backend):
    motion = motion_in(backend, robot={"max_points": 8}, procedure={"max_restarts": 20})
    plan = motion.rehearse(seam(circle(200)), SPEED)
    (scans,), loop = plan.scans, resample(plan.seam.points, 0.001)
    assert max(len(scan.work.times) for scan in scans) <= 8
    ends = [nearest(loop, poses_of(motion, s.work, "laser", 2)[:, :3, 3])[0] for s in scans]
    assert len(ends) > 2
    assert all(before[1] - after[0] > 0.005 for before, after in pairwise(ends))


def test_a_steep_seam_is_welded_uphill(motion):
    downhill = seam(np.array([(0.8, 0, 0.3), (0.7, 0, 0.2)]), np.array([-1, 0, 1.0]))
    assert np.diff(motion.rehearse(downhill, SPEED).seam.points[:, 2]) > 0


def test_what_the_camera_saw_is_avoided(backend):
    motion = motion_in(backend)
    lump = LINE.mean(axis=0) + np.random.default_rng(0).uniform(-0.015, 0.015, (400, 3))
    motion.planner.set_obstacles(lump + (0, 0, 0.015))
    with pytest.raises(Unreachable, match=r"hits something that the camera saw .* \(0\.[67]"):
        motion.weld(seam(LINE), SPEED)
    motion.planner.set_obstacles(lump + (0.2, 0, 0))
    assert len(motion.weld(seam(LINE), SPEED)) == 1


def test_the_cameras_error_does_not_stop_the_corrected_weld_of_a_fillet(backend):
    """Cloud and seam are both 5 mm off, which is all that the nozzle clears the web by."""
    motion = motion_in(backend, procedure={"travel_angle_deg": 0, **RIGID})
    y, z = np.mgrid[-0.1:0.1:0.002, 0.01:0.07:0.002].reshape(2, -1)
    motion.planner.set_obstacles(np.column_stack([0.7 + 0 * y, y, z]))
    points, normal = np.array([(0.7, -0.1, 0.01), (0.7, 0.1, 0.01)]), np.array([-1, 0, 1.0])
    plan = motion.rehearse(seam(points, normal, "fillet"), SPEED)
    corrected = seam(plan.seam.points + (0.005, 0, 0), normal, "fillet")
    with pytest.raises(Unreachable, match="the nozzle hits"):
        motion.weld(corrected, SPEED)
    assert len(motion.weld(corrected, SPEED, after=plan)) == 1


def test_a_free_move_finds_its_way_over_a_wall(backend):
    low, high = np.array([0.5, -0.01, 0]), np.array([1.1, 0.01, 0.35])
    motion = motion_in(backend, fixtures=[box(low, high)])
    start, goal = (
        motion.weld(seam(np.array([(0.65, y, 0.01), (0.75, y, 0.01)])), SPEED)[0].approach
        for y in (-0.3, 0.3)
    )
    move = motion.transit(start.positions[0], goal.positions[0])
    assert move.positions[[0, -1]] == pytest.approx(np.array([start.at(0), goal.at(0)]))
    tips = poses_of(motion, move, count=2000)[:, :3, 3]
    assert np.maximum(low - tips, tips - high).max(axis=1).min() > 0.008
    assert tips[:, 2].min() > 0.008
    assert 2 < len(move.times) < 8


def test_a_free_move_from_a_collision_is_refused_with_the_cause(motion):
    (weld,) = motion.weld(seam(LINE), SPEED)
    with pytest.raises(Unreachable, match=r"no free move from \(0\.600.*the nozzle hits the table"):
        motion.transit(weld.work.positions[0], motion.cell.home)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_visits_is_nearly_the_best(seed):
    rng = np.random.default_rng(seed)
    starts = rng.uniform(-1, 1, (7, 6))
    ends = starts + rng.uniform(-0.3, 0.3, (7, 6))
    times = np.abs(np.vstack([ends, [0] * 6])[:, None] - np.vstack([starts, [0] * 6])).max(axis=2)

    def total(order):
        return sum(times[leg] for leg in pairwise([7, *order, 7]))

    order = short_order(np.zeros(6), [*zip(starts, ends, strict=True)], np.ones(6))
    assert sorted(order) == [*range(7)]
    assert total(order) < 1.1 * min(map(total, permutations(range(7))))
