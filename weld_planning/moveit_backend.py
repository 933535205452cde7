"""The planning back end of a ROS cell: ``moveit_py``. It plans, and never executes."""

import atexit
import ctypes
import os
import signal
import threading
from contextlib import suppress
from dataclasses import replace
from itertools import count, product
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
import yaml
from geometry_msgs.msg import Point, Pose, Quaternion
from moveit.core.collision_detection import (
    AllowedCollisionMatrix,
    CollisionRequest,
    CollisionResult,
)
from moveit.core.robot_state import RobotState
from moveit.planning import MoveItPy
from moveit_msgs.msg import CollisionObject, LinkPadding, PlanningScene
from scipy.spatial.transform import Rotation
from shape_msgs.msg import Mesh, MeshTriangle, SolidPrimitive

from weld_core.cell import Cell
from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_core.robot import Robot
from weld_core.urdf import GROUP, srdf_text, urdf_text
from weld_planning.obstacles import CLOUD, Obstacles
from weld_planning.planner import Berth

PARAMETERS = Path(__file__).parent / "data" / "moveit.yaml"
_ONE_ATTEMPT = 1e-9  # seconds; given more, KDL starts again from a random posture
_numbers = count(1)


def _start(robot: Robot) -> Any:
    """A ``MoveItPy`` that leaves the process its signals and its exit status."""
    parameters = yaml.safe_load(PARAMETERS.read_bytes())
    parameters["robot_description"] = urdf_text(robot)
    parameters["robot_description_semantic"] = srdf_text(robot)
    with suppress(OSError):  # MoveIt unloads this plugin, if it has it, too early and then crashes
        ctypes.CDLL("libmoveit_simple_controller_manager.so")
    handlers = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}
    with NamedTemporaryFile("w", suffix=".yaml") as file:
        yaml.safe_dump({"/**": {"ros__parameters": parameters}}, file)
        file.flush()
        moveit = MoveItPy(
            node_name=f"planner_{os.getpid()}_{next(_numbers)}",
            name_space="weld/moveit",
            launch_params_filepaths=[file.name],
            provide_planning_service=False,
        )
    # rclcpp takes both signals for itself, after which they no longer end the process.
    if threading.current_thread() is threading.main_thread():
        for number, handler in handlers.items():
            signal.signal(number, handler)
    atexit.register(moveit.shutdown)  # also keeps it until then: its end shuts rclcpp down for all
    return moveit


def _point(xyz: Any) -> Any:
    return Point(**dict(zip("xyz", map(float, xyz), strict=True)))


def _object(name: str, operation: bytes, at: Any, **geometry: Any) -> Any:
    thing = CollisionObject(
        id=name, operation=operation, pose=Pose(position=_point(at)), **geometry
    )
    thing.header.frame_id = "base_link"
    return thing


def _box(name: str, low: Array, high: Array) -> Any:
    solid = SolidPrimitive(type=SolidPrimitive.BOX, dimensions=(high - low).tolist())
    geometry = {"primitives": [solid], "primitive_poses": [Pose()]}
    return _object(name, CollisionObject.ADD, (low + high) / 2, **geometry)


def _mesh(vertices: Array, triangles: Array) -> dict[str, Any]:
    mesh = Mesh(
        vertices=[Point(x=x, y=y, z=z) for x, y, z in vertices.tolist()],
        triangles=[MeshTriangle(vertex_indices=row) for row in triangles.astype(np.uint32)],
    )
    return {"meshes": [mesh], "mesh_poses": [Pose()]}


class MoveItPlanner:
    """A `Planner` for one cell. Make it on the main thread, and once: it lives until exit."""

    def __init__(self, cell: Cell) -> None:
        self._robot, self._moveit = cell.robot, _start(cell.robot)
        self._monitor = self._moveit.get_planning_scene_monitor()
        self._component = self._moveit.get_planning_component(GROUP)
        self._state = RobotState(self._moveit.get_robot_model())
        self._berth: Berth | None = None
        self._cloud: dict[str, Any] = {}
        self.obstacles = Obstacles.of(cell.settings)
        self._change([_box(name, *box) for name, box in self.obstacles.boxes.items()])

    def _change(self, objects: list[Any], **fields: Any) -> None:
        scene = PlanningScene(is_diff=True, **fields)
        scene.robot_state.is_diff, scene.world.collision_objects = True, objects
        if not self._monitor.new_planning_scene_message(scene):
            raise Refusal("MoveIt did not accept a change to its planning scene")

    def _keep(self, berth: Berth) -> None:
        if berth != self._berth:
            links = (name for name, link in self._robot.links.items() if link.body > 0)
            padding = [LinkPadding(link_name=name, padding=berth.padding(name)) for name in links]
            # It is added anew: MOVE can leave MoveIt's FCL scene with a pointer to a freed object.
            shifted = self._berth is None or berth.cloud_shift != self._berth.cloud_shift
            cloud = [_object(CLOUD, CollisionObject.ADD, berth.cloud_shift, **self._cloud)]
            self._change(cloud if shifted and self._cloud else [], link_padding=padding)
            self._berth = berth

    def _at(self, position: Array) -> Any:
        self._state.set_joint_group_positions(GROUP, position)
        self._state.update()  # without it, a state that collides is called free
        return self._state

    def set_obstacles(self, points: Array) -> None:
        """Avoid these points."""
        if self._cloud and self._berth:
            self._change([_object(CLOUD, CollisionObject.REMOVE, (0, 0, 0))])
        self.obstacles, self._berth = replace(self.obstacles, cloud=points), None
        self._cloud = _mesh(*self.obstacles.cloud_mesh()) if len(points) else {}

    def solve(self, base_from_tcp: Array, seeds: Array) -> Array:
        """Solve each pose with the group's kinematics plugin."""
        positions = np.full(seeds.shape, np.nan)
        for row, turn in enumerate(
            Rotation.from_matrix(base_from_tcp[:, :3, :3]).as_quat().tolist()
        ):
            orientation = Quaternion(**dict(zip("xyzw", turn, strict=True)))
            pose = Pose(position=_point(base_from_tcp[row, :3, 3]), orientation=orientation)
            if self._at(seeds[row]).set_from_ik(GROUP, pose, "tcp", _ONE_ATTEMPT):
                positions[row] = self._state.get_joint_group_positions(GROUP)
        return positions

    def collides(self, positions: Array, berth: Berth) -> Array:
        """Which of the joint positions collide."""
        self._keep(berth)
        with self._monitor.read_only() as scene:
            return np.array([scene.is_state_colliding(self._at(q), GROUP) for q in positions], bool)

    def contact(self, position: Array, berth: Berth) -> tuple[str, str]:
        """What touches. ``moveit_py`` cannot list contacts, so each pair is asked about alone."""
        self._keep(berth)
        links = [*dict.fromkeys(shape.link for shape in reversed(self._robot.shapes))]
        things, request = [*self.obstacles.boxes, CLOUD], CollisionRequest()
        request.joint_model_group_name = GROUP
        with self._monitor.read_only() as scene:
            for pair in (*product(links, things), *self._robot.checked_pairs):
                allowed, result = AllowedCollisionMatrix(links + things, True), CollisionResult()
                allowed.set_entry(*pair, False)
                scene.check_collision(request, result, self._at(position), allowed)
                if result.collision:
                    return pair
        return "the arm", "an object that was added to MoveIt's scene"

    def connect(self, start: Array, goal: Array, berth: Berth) -> Array | None:
        """Plan with the OMPL pipeline."""
        self._keep(berth)
        self._component.set_start_state(robot_state=self._at(start))
        self._component.set_goal_state(robot_state=self._at(goal))
        if not (result := self._component.plan()):
            return None
        points = result.trajectory.get_robot_trajectory_msg().joint_trajectory.points
        return np.array([point.positions for point in points])
