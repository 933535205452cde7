"""The simulated controller, with MotoROS2's topics, services and action."""

from collections import defaultdict
from functools import partial
from itertools import count
from typing import Any

from control_msgs.action import FollowJointTrajectory
from industrial_msgs.msg import RobotMode, RobotStatus, TriState
from motoros2_interfaces.msg import MotionReadyEnum
from motoros2_interfaces.srv import ReadSingleIO, StartTrajMode, WriteSingleIO
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from weld_core import messages, topics
from weld_core.cell import ArcWiring
from weld_core.errors import BadInput
from weld_core.ros.node import Node
from weld_core.ros.trajectories import conclude, trajectory_from
from weld_core.trajectory import Goal, Outputs
from weld_sim.controller import JOINT_STATE_PERIOD_S, SimController

_TICKS_PER_STATUS = 5
_INVALID_GOAL = -100000
_WRONG_MODE, _BAD_JOINTS, _E_STOP = 209, 206, 103


class SimMotoRos2:
    """Serves a `SimController`. ``/sim/e_stop`` presses the emergency stop, or releases it."""

    def __init__(
        self, node: Node, controller: SimController, joint_names: list[str], arc: ArcWiring
    ) -> None:
        self._node, self._controller, self._names, self._arc = node, controller, joint_names, arc
        self._answered_points = node.parameter("answered_points", 200, "larger goals get no reply")
        self._in_mode = self._e_stopped = False
        self._levels: dict[int, bool] = defaultdict(bool)
        self._running: tuple[Any, Any] | None = None
        self._joint_states = node.publisher(topics.JOINT_STATES)
        ros = node.ros
        self._status = node.publisher(topics.ROBOT_STATUS).ros
        node.in_background(self._publish)
        ros.create_service(StartTrajMode, topics.START_TRAJ_MODE, self._start_mode)
        ros.create_service(ReadSingleIO, topics.READ_IO, self._read)
        ros.create_service(WriteSingleIO, topics.WRITE_IO, self._write)
        node.serve(topics.SIM_E_STOP, self._toggle_e_stop)
        ActionServer(
            ros,
            FollowJointTrajectory,
            topics.FOLLOW,
            self._execute,
            goal_callback=self._admit,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    def _publish(self) -> None:
        published = self._node.now()
        for tick in count():
            self._node.sleep(JOINT_STATE_PERIOD_S - self._node.now() % JOINT_STATE_PERIOD_S)
            now, running = self._node.now(), self._running
            log = self._controller.joint_log(published + JOINT_STATE_PERIOD_S, now)
            published = now
            for stamp, positions in zip(log.stamps, log.positions, strict=True):
                self._joint_states(messages.joint_state(stamp, self._names, positions))
            if tick % _TICKS_PER_STATUS == 0:
                self._report()
            if running and self._controller.goal is not Goal.RUNNING:
                self._running = None
                self._node.soon(partial(running[1].set_result, self._controller.fault))

    def _report(self) -> None:
        flags = {
            "e_stopped": self._e_stopped,
            "drives_powered": self._in_mode,
            "motion_possible": self._in_mode,
            "in_motion": self._running is not None,
            "in_error": False,
        }
        states = {name: TriState(val=int(flag)) for name, flag in flags.items()}
        self._status.publish(RobotStatus(mode=RobotMode(val=RobotMode.AUTO), **states))

    def _toggle_e_stop(self) -> str:
        self._e_stopped, self._in_mode = not self._e_stopped, False
        self._controller.cancel()
        return "pressed" if self._e_stopped else "released"

    def _start_mode(self, request: Any, response: Any) -> Any:
        self._in_mode = not self._e_stopped
        response.result_code.value = MotionReadyEnum.READY if self._in_mode else _E_STOP
        response.message = "" if self._in_mode else "the emergency stop is pressed"
        return response

    def _read(self, request: Any, response: Any) -> Any:
        welder = self._controller.welder
        inputs = {self._arc.established: welder.burning, self._arc.stuck: welder.stuck}
        response.success, response.value = True, int(inputs.get(request.address, False))
        return response

    def _write(self, request: Any, response: Any) -> Any:
        wiring, levels = self._arc, self._levels
        levels[request.address] = bool(request.value)
        job = sum(levels[address] << bit for bit, address in enumerate(wiring.job_bits))
        self._controller.set_outputs(
            Outputs(levels[wiring.output], levels[wiring.gas], job, levels[wiring.heartbeat])
        )
        response.success = True
        return response

    async def _admit(self, goal: Any) -> Any:
        if len(goal.trajectory.points) > self._answered_points:
            await Future()
        return GoalResponse.ACCEPT

    def _cancel(self, handle: Any) -> Any:
        if self._running and self._running[0] is handle:
            self._controller.cancel()
        return CancelResponse.ACCEPT

    async def _execute(self, handle: Any) -> Any:
        try:
            trajectory = trajectory_from(handle.request, self._names)
        except BadInput as error:
            return conclude(handle, str(error), _INVALID_GOAL - _BAD_JOINTS)
        objection = self._controller.objection(trajectory)
        if objection := objection if self._in_mode else f"{_WRONG_MODE}: not in trajectory mode":
            return conclude(handle, objection, _INVALID_GOAL - int(objection[:3]))
        self._controller.send(trajectory)
        self._running = handle, (ended := Future())
        return conclude(handle, await ended)
