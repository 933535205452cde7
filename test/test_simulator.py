"""The simulator must be as hard as the manual says."""

from dataclasses import replace

import numpy as np
import pytest

from weld_core.curves import nearest, resample
from weld_core.geometry import apply, pose_from_axes
from weld_core.trajectory import Goal, Trajectory
from weld_sim.arm import real_arm
from weld_sim.d455 import expose
from weld_sim.gocator import POINTS, Gocator
from weld_sim.look import make_look
from weld_sim.parts import PARTS, make_part
from weld_sim.scene import Scene, Surface, make_scene
from weld_sim.world import World

SPOT = np.array([0.75, 0, 0])


def move(start, seconds=1.0, points=2):
    positions = np.linspace(start, start + 0.05, points)
    return Trajectory(np.linspace(0, seconds, points), positions, np.zeros_like(positions))


@pytest.mark.parametrize("name", PARTS)
def test_parts_are_seeded_and_rest_on_the_table(name):
    first, again, other = (make_part(name, np.random.default_rng(s), SPOT) for s in (1, 1, 2))
    assert np.array_equal(first.seam, again.seam)
    assert not np.allclose(first.seam[0], other.seam[0], atol=1e-3)
    assert np.concatenate(first.plates)[..., 2].min() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_no_seam_is_a_straight_line(seed):
    seam = make_part("straight_butt", np.random.default_rng(seed), SPOT).seam
    _, feet = nearest(resample(seam[[0, -1]], 0.001), seam)
    assert 0.001 <= np.linalg.norm(seam - feet, axis=1).max() < 0.003


@pytest.mark.parametrize("seed", range(5))
def test_the_real_arm_is_a_millimetre_or_two_off(cell, seed):
    rng = np.random.default_rng(seed)
    arm, poses = real_arm(rng, cell.robot, cell.home), cell.home + rng.uniform(-0.5, 0.5, (200, 6))
    error = np.linalg.norm(arm.robot.tip(poses) - cell.robot.tip(poses), axis=1)
    assert 0.0009 < np.sqrt(np.mean(error**2)) < 0.0022


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda goal: move(goal.positions[0], points=1), "201"),
        (lambda goal: move(goal.positions[0], points=201), "202"),
        (lambda goal: move(goal.positions[0] + 0.001), "204"),
        (lambda goal: replace(goal, velocities=np.array([[9.0] * 6, [0] * 6])), "205"),
        (lambda goal: replace(goal, times=np.zeros(2)), "208"),
        (lambda goal: replace(goal, times=np.array([2.0, 1.0])), "210"),
        (lambda goal: replace(goal, velocities=np.zeros((2, 0))), "212"),
        (lambda goal: replace(goal, velocities=goal.velocities + 0.01), "213"),
    ],
)
def test_bad_goals_are_accepted_and_then_aborted(cell, spoil, code):
    controller = World(cell, "lap", 0).controller
    controller.send(spoil(move(cell.home)))
    assert controller.feedback().goal is Goal.ABORTED
    assert code in controller.feedback().fault
    assert controller.goals_run == 0


def test_goals_are_cubic_and_cannot_be_replaced(cell):
    world = World(cell, "lap", 0)
    world.controller.send(move(cell.home))
    world.clock.sleep(0.2505)
    assert world.controller.feedback().positions == pytest.approx(cell.home + 0.05 * 0.15625)
    world.controller.send(move(cell.home))
    assert "203" in world.controller.feedback().fault


def photograph(cell, height, seed=3):
    rng = np.random.default_rng(seed)
    part = make_part("straight_butt", rng, SPOT)
    scene = make_scene(rng, part, cell.settings.table.corners, SPOT)
    camera = pose_from_axes(SPOT + (0, 0, height), np.array([0, 0, -1.0]), np.array([1.0, 0, 0]))
    frame = expose(rng, 0, scene, make_look(rng, part, SPOT, camera[:3, 3]), camera, part.seam)
    return frame, frame.camera.project(apply(np.linalg.inv(camera), part.seam)).round().astype(int)


def test_depth_is_noisy_and_has_holes_where_the_seam_glares(cell):
    frame, seam = photograph(cell, 0.5)
    table = frame.depth[np.abs(frame.depth - 0.5) < 0.0025]
    assert 0.0004 < table.std() < 0.0009
    glare = frame.color[seam[:, 1], seam[:, 0]].min(axis=1) == 255
    assert glare.sum() >= 3
    assert np.isnan(frame.depth[seam[glare, 1], seam[glare, 0]]).mean() > 0.5


def test_there_is_no_depth_inside_the_minimum_range(cell):
    assert np.isnan(photograph(cell, 0.3)[0].depth[100:380, 200:650]).all()


def test_the_laser_sees_only_its_window_on_its_own_clock(cell):
    rng = np.random.default_rng(0)
    laser = Gocator.draw(rng, cell.settings.laser)
    floor = Scene(((Surface.TABLE, np.array([[(-9, -9, 0), (9, -9, 0), (0, 9, 0)]], float)),))

    def from_height(z):
        return laser.measure(
            rng, 5.0, floor, pose_from_axes(np.array([0, 0, z]), *np.eye(3)[[2, 0]])
        )

    near, far, outside = from_height(-0.0059), from_height(0.0059), from_height(0.008)
    assert len(near.x) == POINTS
    assert np.nanmax(near.x) - np.nanmin(near.x) == pytest.approx(0.020, abs=0.0004)
    assert np.nanmax(far.x) - np.nanmin(far.x) == pytest.approx(0.023, abs=0.0004)
    assert 0 < np.isnan(far.z).mean() < 0.2
    assert np.isnan(outside.z).mean() > 0.98
    assert abs(laser.stamp(5.0) - 5.0) > 1
