"""Faults in mid-weld. Each must put the arc out and stop the arm within 200 ms of showing."""

from dataclasses import replace

import numpy as np
import pytest

from weld_cell.guard import Guard, GuardStop
from weld_core.trajectory import Goal, Trajectory
from weld_sim.controller import IGNITION_S
from weld_sim.world import World

FAULT_AT = 1002.0


@pytest.fixture
def world(cell):
    return World(cell, "lap", 0)


@pytest.fixture
def stroke(cell):
    positions = np.array([cell.home, cell.home + (0.06, 0, 0, 0, 0, 0)])
    return Trajectory(np.array([0.0, 6.0]), positions, np.zeros((2, 6)))


def guard_with(world, cell, spoil, after=FAULT_AT):
    healthy = world.controller.feedback
    world.controller.feedback = lambda: spoil(healthy()) if world.clock.now() > after else healthy()
    return Guard(cell.robot, world.controller, world.clock)


def test_the_arc_is_lit_before_the_arm_moves_and_out_when_it_rests(world, cell, stroke):
    start, stop = Guard(cell.robot, world.controller, world.clock).run(stroke, arc=True)
    ((lit, out),) = world.controller.arcs
    assert start - 0.05 < lit <= start
    assert stop <= out < stop + 0.05


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: replace(f, stamp=FAULT_AT), "s old"),
        (lambda f: replace(f, stamp=np.nan), "s old"),
        (lambda f: replace(f, fault="e-stop"), "e-stop"),
        (lambda f: replace(f, goal=Goal.ABORTED), "dropped the goal"),
        (lambda f: replace(f, goal=Goal.SUCCEEDED), "from where it is due"),
        (lambda f: replace(f, arc=False), "arc went out"),
        (lambda f: replace(f, positions=f.positions + (0, 0.003, 0, 0, 0, 0)), "off the path"),
        (lambda f: replace(f, positions=f.positions * np.nan), "off the path"),
    ],
)
def test_a_fault_stops_arc_and_arm(world, cell, stroke, spoil, cause):
    with pytest.raises(GuardStop, match=cause):
        guard_with(world, cell, spoil).run(stroke, arc=True)
    world.clock.sleep(5)
    assert world.controller.arcs[-1][1] < FAULT_AT + 0.2
    assert np.ptp(world.tip_path(FAULT_AT + 0.2, FAULT_AT + 5), axis=0).max() < 1e-9


def test_a_hidden_slow_down_is_caught(world, cell, stroke):
    send = world.controller.send
    world.controller.send = lambda goal: send(replace(goal, times=2 * goal.times))
    with pytest.raises(GuardStop, match="slowed down"):
        Guard(cell.robot, world.controller, world.clock).run(stroke, arc=True)
    assert world.controller.arcs[-1][1] < 1001.5


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: replace(f, arc=False), "did not light"),
        (lambda f: replace(f, arc=True), "nothing has switched it on"),
        (lambda f: replace(f, positions=f.positions + 0.01), "not at the start"),
        (lambda f: replace(f, stamp=0), "s old"),
    ],
)
def test_nothing_moves_on_a_bad_start(world, cell, stroke, spoil, cause):
    with pytest.raises(GuardStop, match=cause):
        guard_with(world, cell, spoil, after=0).run(stroke, arc=True)
    assert world.controller.goals_run == 0
    assert all(out < np.inf for _, out in world.controller.arcs)


def test_an_interrupt_puts_the_arc_out(world, cell, stroke):
    def interrupt(feedback):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        guard_with(world, cell, interrupt).run(stroke, arc=True)
    assert world.controller.arcs[-1][1] < FAULT_AT + 0.05


def test_a_lagging_arm_is_at_rest_before_the_next_goal_is_planned(world, cell, stroke):
    world.controller.lag = 0.2
    guard = Guard(cell.robot, world.controller, world.clock)
    guard.run(replace(stroke, times=np.array([0.0, 0.6])))
    positions = np.array([world.controller.feedback().positions, cell.home])
    guard.run(replace(stroke, positions=positions))
    assert world.controller.goals_run == 2


def test_arc_and_goal_wait_for_an_arm_that_is_still_settling(world, cell, stroke):
    world.controller.lag = 0.2
    world.controller.send(replace(stroke, times=np.array([0.0, 0.6])))
    world.clock.sleep(0.61)
    back = replace(stroke, positions=stroke.positions[::-1])
    Guard(cell.robot, world.controller, world.clock).run(back, arc=True)
    assert world.controller.arcs[0][0] > 1000.8 + IGNITION_S


def test_the_wait_for_rest_is_bounded(world, cell, stroke):
    def shaking(feedback):
        return replace(feedback, positions=feedback.positions + 9e-5 * np.sin(60 * feedback.stamp))

    with pytest.raises(GuardStop, match="not at rest"):
        guard_with(world, cell, shaking, after=0).run(stroke, arc=True)
    assert (world.controller.goals_run, world.controller.arcs) == (0, [])
    assert world.clock.now() < 1002.1


def test_a_goal_that_is_accepted_and_then_aborted_has_failed(world, cell, stroke):
    with pytest.raises(GuardStop, match="aborted with code 213"):
        Guard(cell.robot, world.controller, world.clock).run(
            replace(stroke, velocities=stroke.velocities + 0.01), arc=True
        )
    assert world.controller.arcs[-1][1] < 1000.3
