"""A MotoROS2 client: the guard's `Controller` on a real cell."""

import time
from collections.abc import Callable
from typing import Any

from industrial_msgs.msg import RobotStatus, TriState
from motoros2_interfaces.msg import MotionReadyEnum
from motoros2_interfaces.srv import ReadSingleIO, StartTrajMode, WriteSingleIO

from weld_cell.guard import MAX_LAG_S
from weld_core import topics
from weld_core.cell import ArcWiring, Cell
from weld_core.errors import Refusal
from weld_core.ros.health import Health, Level, Stream
from weld_core.ros.joints import JointRecorder
from weld_core.ros.node import Node, wait_for
from weld_core.ros.trajectories import SentGoal, TrajectoryClient
from weld_core.trajectory import Feedback, Goal, Trajectory

_POLL_S = 0.04
_RETRY_S = 0.1
_MAX_SILENCE_S = 0.3
_CONNECT_S = 3.0
_SERVO_ON_S = 10.0


class _Service:
    """A service of which only the reply to the newest request counts."""

    def __init__(self, node: Node, kind: Any, name: str, take: Callable[[Any], None]) -> None:
        self.client, self._kind, self._take = node.ros.create_client(kind, name), kind, take
        self._pending: Any = None
        self._asked_at = 0.0

    @property
    def due(self) -> bool:
        """Whether the last request has been answered, or is overdue."""
        return self._pending is None or time.monotonic() - self._asked_at > _RETRY_S

    def ask(self, **fields: int) -> None:
        """Send a request. Call it on the executor's thread."""
        if self._pending is not None:
            self.client.remove_pending_request(self._pending)
        self._pending = self.client.call_async(self._kind.Request(**fields))
        self._asked_at = time.monotonic()
        self._pending.add_done_callback(self._answered)

    def _answered(self, future: Any) -> None:
        if future is self._pending:
            self._pending = None
            self._take(future.result())


class _Arc:
    """The power source's two signals. The output is written again until that is acknowledged."""

    def __init__(self, node: Node, wiring: ArcWiring) -> None:
        self._node, self._wiring = node, wiring
        self.burning = self.was_struck = self._wanted = False
        self._sent: bool | None = None
        self._output: bool | None = None  # a guard that died may have left it on
        self._write_error, self._reads = "", Stream()
        self._write = _Service(node, WriteSingleIO, topics.WRITE_IO, self._written)
        self._read = _Service(node, ReadSingleIO, topics.READ_IO, self._was_read)
        node.ros.create_timer(_POLL_S, self._poll)

    @property
    def is_off(self) -> bool:
        """Whether the controller has said that the output is off and the arc is out."""
        return self._output is False and not self._wanted and not self.burning

    @property
    def fault(self) -> str:
        """Why the arc cannot be controlled, if so."""
        silent = self._reads.age > _MAX_SILENCE_S
        return self._write_error or self._reads.problem or "no answer about the arc" * silent

    def set(self, on: bool) -> None:
        """Switch the output."""
        if on != self._wanted:
            self._wanted, self.was_struck = on, True
            self._node.soon(self._switch)

    def _switch(self) -> None:
        wanted = self._wanted
        if wanted != self._sent or (wanted != self._output and self._write.due):
            self._sent, self._output = wanted, None
            self._write.ask(address=self._wiring.output, value=int(wanted))

    def _poll(self) -> None:
        if self._reads.age > _MAX_SILENCE_S:
            self._output = None  # the controller may have restarted
        self._switch()
        if self._read.due:
            self._read.ask(address=self._wiring.established)

    def _written(self, reply: Any) -> None:
        self._output = self._sent if reply.success else None
        self._write_error = "" if reply.success else f"writing arc.output: {reply.message}"

    def _was_read(self, reply: Any) -> None:
        if reply.success:
            self.burning = bool(reply.value)
            self._reads.beat()
        else:
            self._reads.problem = f"reading arc.established: {reply.message}"


class MotoRos2:
    """Talks to the controller whenever it is there; DDS finds it again after a restart."""

    def __init__(self, node: Node, cell: Cell) -> None:
        self._node = node
        self._joints = JointRecorder(node, cell.robot.joint_names)
        self._follow = TrajectoryClient(node, topics.FOLLOW, cell.robot.joint_names)
        self._goal: SentGoal | None = None
        self._arc = _Arc(node, cell.settings.arc) if cell.settings.arc else None
        self._status, self._statuses = RobotStatus(), Stream()
        self._mode_replies: list[Any] = []
        self._mode = _Service(
            node, StartTrajMode, topics.START_TRAJ_MODE, self._mode_replies.append
        )
        node.listen(topics.ROBOT_STATUS, self._take_status)
        node.checks["controller"] = self._health

    def _take_status(self, status: Any) -> None:
        self._status = status
        self._statuses.beat()

    def _trouble(self) -> str:
        """What stands in the way of any motion."""
        if self._statuses.age > _MAX_SILENCE_S:
            return f"nothing on {topics.ROBOT_STATUS.name}; check MotoROS2 and the micro-ROS agent"
        if self._status.e_stopped.val != TriState.FALSE:
            return "an emergency stop"
        if self._status.in_error.val != TriState.FALSE:
            return f"alarms {list(self._status.error_codes)}"
        return self._arc.fault if self._arc else "the cell file has no arc wiring"

    @property
    def _in_mode(self) -> bool:
        return bool(self._status.motion_possible.val == TriState.TRUE)

    def _health(self) -> Health:
        if trouble := self._trouble():
            return Health(Level.ERROR, trouble)
        return Health(text="ready" if self._in_mode else "a job will start trajectory mode")

    def prepare(self) -> None:
        """Forget the last goal, and start trajectory mode, which switches the servos on."""

        def connected() -> bool:
            services = self._follow.served and self._mode.client.service_is_ready()
            return services and not self._trouble() and self._arc is not None and self._arc.is_off

        try:
            wait_for(connected, _CONNECT_S, "MotoROS2's action and services did not answer")
        except Refusal as refusal:
            cause = self._trouble() or ("an arc is burning" if self.feedback().arc else refusal)
            raise Refusal(f"the controller is not ready: {cause}") from None
        self._goal = None
        if not self._in_mode:
            self._mode_replies.clear()
            self._node.soon(self._mode.ask)
            reply = wait_for(lambda: self._mode_replies, _SERVO_ON_S, "the servos did not start")[0]
            if reply.result_code.value != MotionReadyEnum.READY:
                raise Refusal(f"the controller is not ready: {reply.message}")
            wait_for(lambda: self._in_mode, _CONNECT_S, "motion did not become possible")

    def make_safe(self) -> None:
        """Switch the arc off and cancel any goal, and wait to hear that both are done."""
        self.set_arc(False)
        self.cancel()
        if (arc := self._arc) is not None and arc.was_struck:
            doubt = "THE ARC MAY BE ON: the controller did not confirm that it is off"
            wait_for(lambda: arc.is_off, _CONNECT_S, doubt)
            arc.was_struck = False
        if (goal := self._goal) is not None:
            doubt = "the controller did not confirm that the arm has stopped"
            wait_for(lambda: goal.outcome[0] is not Goal.RUNNING, _CONNECT_S, doubt)

    def feedback(self) -> Feedback:
        """The newest joint state, with the state of goal and arc."""
        goal, fault = self._goal.outcome if self._goal else (Goal.NONE, "")
        if self._goal and self._goal.unanswered_for > MAX_LAG_S:
            fault = "no answer to the goal; if it has many points, lower robot.max_points"
        fault = self._trouble() or fault or "motion is not possible" * (not self._in_mode)
        return Feedback(*self._joints.newest, goal, bool(self._arc and self._arc.burning), fault)

    def send(self, trajectory: Trajectory) -> None:
        """Start a goal."""
        self._goal = self._follow.send(trajectory)

    def cancel(self) -> None:
        """Stop the goal."""
        if self._goal is not None:
            self._goal.cancel()

    def set_arc(self, on: bool) -> None:
        """Switch the arc output."""
        if self._arc is not None:
            self._arc.set(on)
