"""The guard's process against the simulated MotoROS2. The tests play the job."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from weld_cell.guard import GuardStop
from weld_core import messages, topics
from weld_core.cell import Cell
from weld_core.state import JobState
from weld_core.trajectory import Trajectory

ANSWERED_POINTS = 8
WELD = sys.executable, "-c", "from weld_cell.cli.main import main; exit(main())"


class FakeJob:
    def __init__(self, graph):
        from weld_cell.ros.adapters import RosGuard
        from weld_core.ros.joints import JointRecorder

        self.graph, self.cell, self.state = graph, Cell.load(graph.cell_file), None
        self.guard = RosGuard(graph.probe, self.cell, lambda poses: None)
        self._joints = JointRecorder(graph.probe, self.cell.robot.joint_names)
        self._publish = graph.probe.publisher(topics.STATE)
        graph.probe.ros.create_timer(0.05, self._beat)

    def _beat(self):
        if state := self.state:
            self._publish(messages.text(state.model_dump_json()))

    def begin(self, **changes):
        fields = {"cell": self.cell.fingerprint, "phase": "approved", "run": str(time.time())}
        self.state = JobState(**fields | changes)
        self.graph.health("guard: controller")
        self.graph.health("guard: /weld/state")
        self.guard.check()

    def stroke(self, seconds, points=2):
        """From where the arm is, at up to 8 mm/s."""
        share = np.linspace(0, 1, points)[:, None]
        turn = np.array([0.007 * seconds, 0, 0, 0, 0, 0])
        positions = self._joints.newest[1] + turn * (3 - 2 * share) * share**2
        return Trajectory(
            seconds * share[:, 0], positions, turn * 6 * share * (1 - share) / seconds
        )

    def interrupt_weld(self, interrupt):
        """Why the weld failed, and for how long the arc outlived the interruption."""
        with ThreadPoolExecutor() as pool:
            weld = pool.submit(self.guard.run, self.stroke(20), "general")
            self.graph.until(lambda: self.graph.truth()["moving"], 10)
            moment = time.time()
            interrupt()
            failure = weld.exception()
        truth = self.graph.truth()
        assert isinstance(failure, GuardStop)
        assert not truth["moving"]
        return str(failure), truth["arcs_s"][-1][1] - moment


@pytest.fixture(scope="module")
def job(shared_graph):
    shared_graph.start("sim", answered_points=ANSWERED_POINTS, frame_rate=1)
    shared_graph.start("guard")
    return FakeJob(shared_graph)


def test_the_arc_burns_for_just_the_weld(job):
    job.begin()
    start, stop = job.guard.run(job.stroke(1), "general")
    lit, out = job.graph.truth()["arcs_s"][-1]
    assert start < lit < lit + 1 < out < stop


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"phase": "awaiting_approval"}, "not approved"),
        ({"phase": "done"}, "no job is running"),
        ({"cell": "another"}, "same cell file"),
    ],
)
def test_only_an_approved_job_of_this_cell_may_weld(job, changes, cause):
    job.begin(**changes)
    before = job.graph.truth()
    with pytest.raises(GuardStop, match=cause):
        job.guard.run(job.stroke(1), "general")
    assert job.graph.truth() == before


def test_a_malformed_goal_is_refused(job):
    job.begin()
    stroke = job.stroke(1)
    with pytest.raises(GuardStop, match="finite"):
        job.guard.run(Trajectory(stroke.times, stroke.positions, stroke.velocities * np.nan))


def test_a_job_that_dies_loses_its_arc(job):
    job.begin()
    cause, burnt = job.interrupt_weld(lambda: setattr(job, "state", None))
    assert "fallen silent" in cause
    assert burnt < 1


def test_a_stop_ends_the_weld_and_holds_for_the_rest_of_the_job(job):
    job.begin()
    cause, _ = job.interrupt_weld(lambda: subprocess.run([*WELD, "stop"], check=True))
    assert "/weld/stop was called" in cause
    with pytest.raises(GuardStop, match="/weld/stop was called"):
        job.guard.run(job.stroke(1))


def test_an_emergency_stop_puts_the_arc_out(job):
    job.begin()
    cause, burnt = job.interrupt_weld(lambda: job.graph.probe.call(topics.SIM_E_STOP))
    job.graph.health("guard: controller", 2, "emergency stop")
    job.graph.probe.call(topics.SIM_E_STOP)
    assert "the controller reports" in cause
    assert burnt < 1


def test_a_controller_that_never_answers_times_out_with_the_arc_off(job):
    job.begin()
    goals = job.graph.truth()["goals"]
    with pytest.raises(GuardStop, match="no answer to the goal"):
        job.guard.run(job.stroke(20, ANSWERED_POINTS + 1), "general")
    truth = job.graph.truth()
    lit, out = truth["arcs_s"][-1]
    assert truth["goals"] == goals
    assert out - lit < 1


def test_a_guard_that_is_told_to_end_first_stops_arc_and_arm(job):
    job.begin()
    _, burnt = job.interrupt_weld(job.graph.processes["guard"].terminate)
    assert burnt < 1
    assert job.graph.end("guard") == 0


def test_a_new_guard_finds_a_restarted_controller_and_clears_its_arc(job):
    from motoros2_interfaces.srv import WriteSingleIO

    graph = job.graph
    graph.start("guard")
    job.begin()
    graph.end("sim")
    graph.health("guard: controller", 2, "check MotoROS2")
    graph.start("sim", frame_rate=1)
    job.begin()
    job.guard.run(job.stroke(0.5))
    graph.end("guard")
    client = graph.probe.ros.create_client(WriteSingleIO, topics.WRITE_IO)
    graph.until(client.service_is_ready)
    graph.until(client.call_async(WriteSingleIO.Request(address=10010, value=1)).done)
    assert graph.truth()["output"]
    graph.start("guard")
    graph.until(lambda: not graph.truth()["output"])
