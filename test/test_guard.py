"""Faults in mid-weld. Each must put the arc out and stop the arm within 200 ms of showing."""

from dataclasses import replace

import numpy as np
import pytest

from weld_cell.guard import Guard, GuardStop
from weld_cell.sim_devices import commissioned
from weld_core.trajectory import Goal, Outputs, Trajectory
from weld_sim.welder import IGNITION_S, WATCHDOG_S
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
    return Guard(cell, world.controller, world.clock)


def test_gas_arc_and_job_are_switched_in_the_procedures_order(world, cell, stroke):
    start, stop = Guard(cell, world.controller, world.clock).run(stroke, "general")
    times, outputs = zip(*world.controller.welder.changes, strict=True)
    assert [(each.gas, each.arc, each.job) for each in outputs] == [
        (True, False, 1),
        (True, True, 1),
        (True, True, 2),
        (True, False, 2),
        (False, False, 0),
    ]
    assert np.diff(times) == pytest.approx([0.3, IGNITION_S + 6, 0.4, 1.0], abs=0.05)
    ((lit, _),) = world.controller.arcs
    assert start - 0.05 < lit <= start < stop <= times[2]


def test_no_arc_is_struck_until_the_cell_file_enables_welding(world, cell, stroke):
    with pytest.raises(GuardStop, match="does not enable welding"):
        Guard(commissioned(cell, welding=False), world.controller, world.clock).run(
            stroke, "general"
        )
    assert world.controller.welder.changes == []


def test_an_arc_that_does_not_light_is_tried_again_before_the_arm_moves(world, cell, stroke):
    world.controller.welder.misfires = 2
    start, _ = Guard(cell, world.controller, world.clock).run(stroke, "general")
    ((lit, _),) = world.controller.arcs
    assert 1002.6 < lit <= start


def test_a_stuck_wire_forbids_the_retreat(world, cell, stroke):
    world.controller.welder.sticks = True
    guard = Guard(cell, world.controller, world.clock)
    guard.run(stroke, "general")
    with pytest.raises(GuardStop, match="wire is stuck"):
        guard.run(stroke.reversed())
    assert world.controller.goals_run == 1


def test_the_relay_drops_a_latched_arc_when_the_heartbeat_ends(world, cell, stroke):
    set_outputs = world.controller.set_outputs
    world.controller.set_outputs = lambda new: world.clock.now() < FAULT_AT and set_outputs(new)
    with pytest.raises(GuardStop, match="arc went out"):
        Guard(cell, world.controller, world.clock).run(stroke, "general")
    assert world.controller.welder.outputs.arc
    assert FAULT_AT < world.controller.arcs[-1][1] < FAULT_AT + WATCHDOG_S


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: replace(f, stamp=f.stamp - 0.2), "s old"),
        (lambda f: replace(f, stamp=np.nan), "s old"),
        (lambda f: replace(f, stamp=f.stamp - 0.05), "clock has jumped"),
        (lambda f: replace(f, stamp=f.stamp + 0.05), "clock has jumped"),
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
        guard_with(world, cell, spoil).run(stroke, "general")
    world.clock.sleep(5)
    assert world.controller.arcs[-1][1] < FAULT_AT + 0.2
    assert np.ptp(world.tip_path(FAULT_AT + 0.2, FAULT_AT + 5), axis=0).max() < 1e-9


@pytest.mark.parametrize("rate", [0.5, 0.75])
def test_a_hidden_slow_down_is_caught(world, cell, stroke, rate):
    guard = guard_with(world, cell, lambda f: world.controller.slow_down(rate) or f)
    with pytest.raises(GuardStop, match="the travel speed is"):
        guard.run(stroke, "general")
    assert world.controller.arcs[-1][1] < FAULT_AT + 0.2


def test_joint_states_that_freeze_before_the_start_are_not_taken_for_lag(world, cell, stroke):
    guard = Guard(cell, world.controller, world.clock)
    _, arrived = guard.run(replace(stroke, times=np.array([0.0, 1.0])))
    guard = replace(
        guard_with(world, cell, lambda f: replace(f, positions=stroke.positions[1]), arrived),
        lag=guard.lag,
    )
    with pytest.raises(GuardStop, match="slow to start"):
        guard.run(stroke.reversed(), "general")
    ((lit, out),) = world.controller.arcs
    assert out - lit < 0.3


@pytest.mark.parametrize("lag", [0.05, 0.25])
def test_a_steady_lag_is_no_wrong_speed(world, cell, stroke, lag):
    world.controller.lag = lag
    guard = Guard(cell, world.controller, world.clock)
    guard.run(replace(stroke, times=np.array([0.0, 1.0])))
    _, stop = guard.run(stroke.reversed(), "general")
    assert world.controller.arcs[-1][1] > stop + lag


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: replace(f, arc=False), "did not light, in 3 tries"),
        (lambda f: replace(f, arc=True), "nothing has switched it on"),
        (lambda f: replace(f, positions=f.positions + 0.01), "not at the start"),
        (lambda f: replace(f, stamp=0), "s old"),
        (lambda f: replace(f, stuck=True), "wire is stuck"),
        (lambda f: replace(f, outputs_set=False), "did not confirm the gas"),
    ],
)
def test_nothing_moves_on_a_bad_start(world, cell, stroke, spoil, cause):
    with pytest.raises(GuardStop, match=cause):
        guard_with(world, cell, spoil, after=0).run(stroke, "general")
    assert world.controller.goals_run == 0
    assert world.controller.welder.outputs == Outputs()


def test_an_interrupt_puts_the_arc_out(world, cell, stroke):
    def interrupt(feedback):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        guard_with(world, cell, interrupt).run(stroke, "general")
    assert world.controller.arcs[-1][1] < FAULT_AT + 0.05


def test_a_lagging_arm_is_at_rest_before_the_next_goal_is_planned(world, cell, stroke):
    world.controller.lag = 0.2
    guard = Guard(cell, world.controller, world.clock)
    guard.run(replace(stroke, times=np.array([0.0, 0.6])))
    positions = np.array([world.controller.feedback().positions, cell.home])
    guard.run(replace(stroke, positions=positions))
    assert world.controller.goals_run == 2


def test_arc_and_goal_wait_for_an_arm_that_is_still_settling(world, cell, stroke):
    world.controller.lag = 0.2
    world.controller.send(replace(stroke, times=np.array([0.0, 0.6])))
    world.clock.sleep(0.61)
    back = replace(stroke, positions=stroke.positions[::-1])
    Guard(cell, world.controller, world.clock).run(back, "general")
    assert world.controller.arcs[0][0] > 1000.8 + IGNITION_S


def test_the_wait_for_rest_is_bounded(world, cell, stroke):
    def shaking(feedback):
        return replace(feedback, positions=feedback.positions + 9e-5 * np.sin(60 * feedback.stamp))

    with pytest.raises(GuardStop, match="not at rest"):
        guard_with(world, cell, shaking, after=0).run(stroke, "general")
    assert (world.controller.goals_run, world.controller.arcs) == (0, [])
    assert world.clock.now() < 1002.1


def test_a_goal_that_is_accepted_and_then_aborted_has_failed(world, cell, stroke):
    with pytest.raises(GuardStop, match="aborted with code 213"):
        Guard(cell, world.controller, world.clock).run(
            replace(stroke, velocities=stroke.velocities + 0.01), "general"
        )
    assert world.controller.arcs[-1][1] < 1000.6
