"""Trajectories as ``FollowJointTrajectory`` goals, for clients and for servers."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionClient
from rclpy.duration import Duration
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from weld_core.errors import BadInput
from weld_core.ros.node import Node
from weld_core.trajectory import Goal, Trajectory


def goal_from(trajectory: Trajectory, joint_names: Sequence[str]) -> Any:
    """A goal that starts at once."""
    rows = zip(trajectory.times, trajectory.positions, trajectory.velocities, strict=True)
    points = [
        JointTrajectoryPoint(
            positions=positions.tolist(),
            velocities=velocities.tolist(),
            time_from_start=Duration(nanoseconds=round(1e9 * seconds)).to_msg(),
        )
        for seconds, positions, velocities in rows
    ]
    return FollowJointTrajectory.Goal(
        trajectory=JointTrajectory(joint_names=joint_names, points=points)
    )


def trajectory_from(goal: Any, joint_names: Sequence[str]) -> Trajectory:
    """A goal's trajectory, with its joints in the order of ``joint_names``."""
    given, points = list(goal.trajectory.joint_names), goal.trajectory.points
    if sorted(given) != sorted(joint_names):
        raise BadInput(f"the goal's joints are {given}, and the robot's are {joint_names}")
    if len(points) < 2 or any(
        len(v) != len(given) for p in points for v in (p.positions, p.velocities)
    ):
        raise BadInput("a goal needs two or more points, each with all positions and velocities")
    times = np.array([Duration.from_msg(p.time_from_start).nanoseconds / 1e9 for p in points])
    values = np.array([(p.positions, p.velocities) for p in points])
    if times[0] != 0 or (np.diff(times.round(3)) <= 0).any() or not np.isfinite(values).all():
        raise BadInput("a goal's times must rise from zero, and its values must be finite")
    values = values[..., [given.index(name) for name in joint_names]]
    return Trajectory(times, values[:, 0], values[:, 1])


def conclude(handle: Any, fault: str, code: int = -1) -> Any:
    """End a goal that we serve, well if there is no fault, and give its result."""
    if not fault:
        handle.succeed()
        return FollowJointTrajectory.Result()
    (handle.canceled if handle.is_cancel_requested else handle.abort)()
    return FollowJointTrajectory.Result(error_code=code, error_string=fault)


class SentGoal:
    """A goal that we have sent.

    Attributes:
        outcome: Its state, and the server's reason if it ended badly.
    """

    def __init__(self, node: Node, client: Any, goal: Any) -> None:
        self.outcome = Goal.RUNNING, ""
        self._node, self._sent_at = node, time.monotonic()
        self._handle: Any = None
        self._unwanted = False
        node.soon(lambda: client.send_goal_async(goal).add_done_callback(self._answered))

    @property
    def unanswered_for(self) -> float:
        """Seconds for which the server has neither accepted nor rejected it."""
        return 0.0 if self._handle is not None else time.monotonic() - self._sent_at

    def cancel(self) -> None:
        """Cancel it now or, if the server has yet to accept it, as soon as it does."""
        self._unwanted = True
        self._node.soon(self._cancel_if_unwanted)

    def _cancel_if_unwanted(self) -> None:
        if self._unwanted and self._handle is not None and self.outcome[0] is Goal.RUNNING:
            self._handle.cancel_goal_async()

    def _answered(self, future: Any) -> None:
        self._handle = future.result()
        if self._handle.accepted:
            self._cancel_if_unwanted()
            self._handle.get_result_async().add_done_callback(self._ended)
        else:
            self.outcome = Goal.ABORTED, "the goal was rejected"

    def _ended(self, future: Any) -> None:
        status, result = future.result().status, future.result().result
        if status == GoalStatus.STATUS_SUCCEEDED and result.error_code == 0:
            self.outcome = Goal.SUCCEEDED, ""
        else:
            self.outcome = Goal.ABORTED, result.error_string or f"error code {result.error_code}"


class TrajectoryClient:
    """Sends goals to one action."""

    def __init__(self, node: Node, action: str, joint_names: Sequence[str]) -> None:
        self._node, self._names = node, joint_names
        self._client = ActionClient(node.ros, FollowJointTrajectory, action)

    @property
    def served(self) -> bool:
        """Whether a server is there."""
        return bool(self._client.server_is_ready())

    def send(self, trajectory: Trajectory) -> SentGoal:
        """Start a goal."""
        return SentGoal(self._node, self._client, goal_from(trajectory, self._names))
