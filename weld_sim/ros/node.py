"""One process that stands in for camera, laser and robot."""

import json
from functools import partial

import numpy as np

from weld_core import messages, topics
from weld_core.errors import BadInput, Refusal
from weld_core.markers import Shape, marker
from weld_core.ros.console import Console
from weld_core.ros.node import Node, check_alone, run_node
from weld_sim.parts import PARTS
from weld_sim.ros.robot import SimMotoRos2
from weld_sim.ros.sensors import gocator_for, stream_frames, stream_profiles
from weld_sim.scene import Surface
from weld_sim.scoring import score
from weld_sim.world import World

_LINGER_S = 1.0  # for the guard and the driver to switch arc and laser off
_STEEL = (0.85, 0.88, 0.95, 0.6)  # the arm's error can put a path inside it


def _show(node: Node, world: World) -> None:
    surfaces = {
        "table": ((Surface.TABLE,), (0.45, 0.47, 0.5)),
        "part": ((Surface.FIRST_PLATE, Surface.SECOND_PLATE, Surface.WELD), _STEEL),
        "clamps": ((Surface.CLAMP,), (0.3, 0.4, 0.6)),
    }
    markers = []
    for name, (kinds, rgb) in surfaces.items():
        if meshes := [mesh for kind, mesh in world.scene.solids if kind in kinds]:
            faces = np.concatenate(meshes)
            downward = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])[:, 2] < 0
            faces[downward] = faces[downward, ::-1]  # or RViz lights them from below
            corners = messages.points(faces.reshape(-1, 3))
            markers.append(marker(name, 0, Shape.TRIANGLES, (1, 1, 1), rgb, points=corners))
    node.publisher(topics.SIM_SCENE)(messages.message("visualization_msgs/MarkerArray", markers))


def _operate(node: Node) -> None:
    """Start one job once the cell is up, and approve whatever it shows."""
    console = Console(node)
    signs = [node.subscribe(topic, id) for topic in (topics.MASK, topics.SAMPLED, topics.SEAMS)]
    while not (
        all(sign.received for sign in signs) and node.ros.count_publishers(topics.GUARD.name)
    ):
        node.sleep(0.2)
    try:
        check_alone(node, own=1)
        for state in console.follow(console.start()):
            if state.phase == "awaiting_approval":
                check_alone(node, own=1)
                console.approve(state.approval)
        node.say(f"against the true seam: {node.call(topics.SIM_SCORE)}")
    except Refusal as refusal:
        node.warn(str(refusal))


def _simulate(node: Node) -> None:
    cell = node.cell()
    part = node.parameter("part", "straight_butt", ", ".join(PARTS))
    seed = node.parameter("seed", 0, "picks the part's size, pose and look")
    arm = node.parameter("arm", "real", "real, or ideal for no hidden errors")
    rate = node.parameter("frame_rate", 5, "frames a second while the arm rests")
    operator = node.parameter("operator", False, "start one job, and approve its seams")
    if part not in PARTS or arm not in ("real", "ideal") or seed < 0 or rate < 1:
        raise BadInput(
            f"part must be one of {', '.join(PARTS)}; arm real or ideal; "
            "seed at least 0 and frame_rate at least 1"
        )
    if (arc := cell.settings.arc) is None:
        raise BadInput("the cell file has no arc wiring; sim.launch.py writes one that has")
    make_world = partial(World, cell, part, seed, ideal_arm=arm == "ideal")
    world = make_world(clock=node)

    check_alone(node)
    SimMotoRos2(node, world.controller, cell.robot.joint_names, arc)
    node.serve(topics.SIM_TALLY, lambda: json.dumps(world.controller.tally))
    node.serve(topics.SIM_SCORE, lambda: json.dumps(score(world, cell.robot, []).figures))
    _show(node, world)
    node.in_background(partial(stream_frames, node, world, make_world, rate))
    if operator:
        node.in_background(partial(_operate, node))
    with gocator_for(cell) as server:
        try:
            stream_profiles(node, world, server)
        finally:
            node.sleep(_LINGER_S)


def main() -> int:
    """Run the node."""
    return run_node("sim", _simulate)
