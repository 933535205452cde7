"""A MotoROS2 client: the guard's `Controller` on a real cell."""

from typing import Any

from industrial_msgs.msg import RobotStatus, TriState
from motoros2_interfaces.msg import MotionReadyEnum
from motoros2_interfaces.srv import StartTrajMode

from weld_cell.following import MAX_LAG_S
from weld_cell.ros.signals import MAX_SILENCE_S, Service, Signals
from weld_core import topics
from weld_core.cell import Cell
from weld_core.errors import Refusal
from weld_core.ros.health import Health, Level, Stream
from weld_core.ros.joints import JointRecorder
from weld_core.ros.node import Node, wait_for
from weld_core.ros.trajectories import SentGoal, TrajectoryClient
from weld_core.trajectory import Feedback, Goal, Outputs, Trajectory

_CONNECT_S = 3.0
_SERVO_ON_S = 10.0


class MotoRos2:
    """Talks to the controller whenever it is there; DDS finds it again after a restart."""

    def __init__(self, node: Node, cell: Cell) -> None:
        self._node = node
        self._joints = JointRecorder(node, cell.robot.joint_names)
        self._follow = TrajectoryClient(node, topics.FOLLOW, cell.robot.joint_names)
        self._goal: SentGoal | None = None
        self._signals = Signals(node, cell.settings.arc) if cell.settings.arc else None
        self._struck = False
        self._status, self._statuses = RobotStatus(), Stream()
        self._mode_replies: list[Any] = []
        self._mode = Service(node, StartTrajMode, topics.START_TRAJ_MODE, self._mode_replies.append)
        node.listen(topics.ROBOT_STATUS, self._take_status)
        node.checks["controller"] = self._health

    def _take_status(self, status: Any) -> None:
        self._status = status
        self._statuses.beat()

    def _trouble(self) -> str:
        """What stands in the way of any motion."""
        if self._statuses.age > MAX_SILENCE_S:
            return f"nothing on {topics.ROBOT_STATUS.name}; check MotoROS2 and the micro-ROS agent"
        if self._status.e_stopped.val != TriState.FALSE:
            return "an emergency stop"
        if self._status.in_error.val != TriState.FALSE:
            return f"alarms {list(self._status.error_codes)}"
        return self._signals.fault if self._signals else ""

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
            no_arc = self._signals is None or self._signals.arc_is_off
            return services and no_arc and not self._trouble()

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
        self.set_outputs(Outputs())
        self.cancel()
        if self._struck and (signals := self._signals):
            doubt = "THE ARC MAY BE ON: the controller did not confirm that it is off"
            wait_for(lambda: signals.arc_is_off, _CONNECT_S, doubt)
            self._struck = False
        if (goal := self._goal) is not None:
            doubt = "the controller did not confirm that the arm has stopped"
            wait_for(lambda: goal.outcome[0] is not Goal.RUNNING, _CONNECT_S, doubt)

    def feedback(self) -> Feedback:
        """The newest joint state, with the state of goal and arc."""
        goal, fault = self._goal.outcome if self._goal else (Goal.NONE, "")
        if self._goal and self._goal.unanswered_for > MAX_LAG_S:
            fault = "no answer to the goal; if it has many points, lower robot.max_points"
        fault = self._trouble() or fault or "motion is not possible" * (not self._in_mode)
        if (io := self._signals) is None:
            return Feedback(*self._joints.newest, goal, False, fault)
        return Feedback(
            *self._joints.newest, goal, io.established.level, fault, io.stuck.level, io.confirmed
        )

    def send(self, trajectory: Trajectory) -> None:
        """Start a goal."""
        self._goal = self._follow.send(trajectory)

    def cancel(self) -> None:
        """Stop the goal."""
        if self._goal is not None:
            self._goal.cancel()

    def set_outputs(self, outputs: Outputs) -> None:
        """Switch the outputs."""
        self._struck |= outputs.arc
        if self._signals is not None:
            self._signals.set(outputs)
