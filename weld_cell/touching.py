"""Whether the arm meets the simulator's true scene. It judges planned motion, and plans none."""

from collections.abc import Sequence

import fcl
import numpy as np

from weld_core.curves import stations
from weld_core.geometry import Array, pose
from weld_core.robot import Robot, Shape
from weld_planning.checks import Move
from weld_planning.clearance import mesh_object, shape_object
from weld_planning.planner import Berth
from weld_planning.sampling import thin_out

_TOUCH_STEP = Berth(0.001, 0.001, None)
_WIRE_RADIUS = 0.0006


def touches(robot: Robot, stick_out: float, triangles: Array, moves: Sequence[Move]) -> bool:
    """Whether any shape meets the triangles (n, 3, 3), looked at for every 2 mm that it moves.

    The wire counts too, except where it is meant to touch the work.
    """
    vertices = triangles.reshape(-1, 3)
    scene = mesh_object(vertices, np.arange(len(vertices)).reshape(-1, 3))
    half_wire = np.array([_WIRE_RADIUS, _WIRE_RADIUS, stick_out / 2])
    wire = Shape("tcp", pose((0, 0, -stick_out / 2)), half_wire, "cylinder")
    for move in {id(move): move for move in moves}.values():
        times = stations(move.duration, 0.02)
        positions = move.at(thin_out(robot, times, move.at(times), _TOUCH_STEP))
        bodies = robot.bodies(positions)
        for shape in (*robot.shapes, *([] if move.berth.wire is None else [wire])):
            link, solid = robot.links[shape.link], shape_object(shape, 0)
            poses = bodies[link.body] @ (link.body_from_link @ shape.link_from_shape)
            lowest = poses[:, 2, 3] - np.abs(poses[:, 2, :3]) @ shape.half_size
            for each in poses[(lowest <= vertices[:, 2].max()) & (link.body > 0)]:
                solid.setTransform(fcl.Transform(each[:3, :3], each[:3, 3]))
                if fcl.collide(solid, scene):
                    return True
    return False
