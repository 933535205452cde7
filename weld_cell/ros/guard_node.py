"""The guard as a process of its own, so that it outlives a job that hangs or dies."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any
from uuid import uuid4

from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from weld_cell.guard import Guard
from weld_cell.ros.adapters import actions
from weld_cell.ros.motoros2 import MotoRos2
from weld_core import messages, topics
from weld_core.errors import Refusal, WeldError
from weld_core.ros.node import Node, Publisher, run_node, wait_for
from weld_core.ros.trajectories import conclude, trajectory_from
from weld_core.state import JobState

MAX_JOB_SILENCE_S = 0.5
_PULSE_S = 0.1


@dataclass(frozen=True)
class _Order:
    handle: Any
    procedure: str | None
    run: str
    fault: Any = field(default_factory=Future)


class GuardNode:
    """Runs one goal at a time, and only for a living job that has the same cell file."""

    def __init__(self, node: Node) -> None:
        self._node, self._cell = node, node.cell()
        self._fingerprint = self._cell.fingerprint
        self._controller = MotoRos2(node, self._cell)
        self._guard = Guard(self._cell, self._controller, node)
        self._orders: SimpleQueue[_Order] = SimpleQueue()
        self._state, self._busy = JobState(cell=""), False
        self._halted: tuple[str, str] | None = None
        self._states = node.subscribe(topics.STATE, self._take_state, vital=True)
        for service, topic in ((topics.STOP, topics.STOPPED), (topics.PAUSE, topics.PAUSED)):
            node.serve(service, partial(self._halt, service, node.publisher(topic)))
        pulse, identity = node.publisher(topics.GUARD), messages.text(uuid4().hex)
        node.ros.create_timer(_PULSE_S, lambda: pulse(identity))
        for procedure, name in actions(self._cell).items():
            ActionServer(
                node.ros,
                FollowJointTrajectory,
                name,
                partial(self._execute, procedure),
                goal_callback=self._admit,
                cancel_callback=lambda handle: CancelResponse.ACCEPT,
            )

    def _take_state(self, message: Any) -> None:
        self._state = JobState.model_validate_json(message.data)

    def _halt(self, service: str, announce: Publisher) -> str:
        self._halted = self._state.run, service
        announce(messages.text(self._state.run))
        return "arm and arc are stopped" if self._state.busy or self._busy else "no job was running"

    def _admit(self, goal: Any) -> Any:
        if self._busy:
            return GoalResponse.REJECT
        self._busy = True
        return GoalResponse.ACCEPT

    async def _execute(self, procedure: str | None, handle: Any) -> Any:
        self._orders.put(order := _Order(handle, procedure, self._state.run))
        fault = await order.fault
        self._busy = False
        return conclude(handle, fault)

    def _veto(self, order: _Order) -> str:
        state = self._state
        if self._states.age > MAX_JOB_SILENCE_S:
            return f"the job has fallen silent on {topics.STATE.name}"
        if state.cell != self._fingerprint:
            return "the guard and the job do not have the same cell file"
        if self._halted and self._halted[0] == order.run:
            return f"{self._halted[1]} was called"
        if order.handle.is_cancel_requested:
            return "the goal was cancelled"
        if not state.busy or state.run != order.run:
            return "no job is running"
        return "the seams are not approved" if order.procedure and state.phase != "approved" else ""

    def _obey(self, order: _Order) -> None:
        robot, veto = self._cell.robot, partial(self._veto, order)
        trajectory = trajectory_from(order.handle.request, robot.joint_names)
        with suppress(Refusal):  # MoveIt holds up the job's callbacks while it plans
            wait_for(lambda: self._states.age < MAX_JOB_SILENCE_S, MAX_JOB_SILENCE_S, "no state")
        if reason := veto():
            raise Refusal(f"the guard refused to move: {reason}")
        self._controller.prepare()
        self._guard.veto = veto
        self._guard.run(trajectory, order.procedure)

    def run(self) -> None:
        """Serve goals. Each one, and the process itself, ends with the arc off."""
        while True:
            order, faults = self._orders.get(), []
            try:
                self._obey(order)
            except WeldError as refusal:
                faults.append(str(refusal))
            finally:
                try:
                    self._controller.make_safe()
                except Refusal as doubt:
                    faults.append(str(doubt))
                if fault := "; ".join(faults):
                    self._node.ros.get_logger().error(fault)
            self._node.soon(partial(order.fault.set_result, fault))


def main() -> int:
    """Run the node."""
    return run_node("guard", lambda node: GuardNode(node).run())
