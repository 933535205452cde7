"""The simulated camera and laser, in real time."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing import get_context
from multiprocessing.connection import Connection
from signal import SIG_IGN, SIGINT, signal

import numpy as np

from weld_core.cell import Cell
from weld_core.errors import BadInput
from weld_core.ros.frames import camera_publisher
from weld_core.ros.node import Node
from weld_sim.gocator_server import GocatorServer
from weld_sim.world import World

_REST_S = 0.3


def _render_on_request(pipe: Connection, make_world: Callable[[], World]) -> None:
    signal(SIGINT, SIG_IGN)  # it ends with the pipe, however its parent does
    world = make_world()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(world.expose(*pipe.recv()))


def stream_frames(node: Node, world: World, make_world: Callable[[], World], rate: float) -> None:
    """Publish frames while the arm rests.

    A frame takes about a second to render. So another process renders it, with a twin of the
    world, once for each pose, and it is sent again for as long as the arm stays there.
    """
    spawn, publish = get_context("spawn"), camera_publisher(node)
    pipe, far_end = spawn.Pipe()
    spawn.Process(target=_render_on_request, args=(far_end, make_world), daemon=True).start()
    far_end.close()
    frame, rendered_from = None, np.empty(0)
    while True:
        node.sleep(1 / rate - node.now() % (1 / rate))
        now = node.now()
        before, pose = world.controller.true_pose("camera", np.array([now - _REST_S, now]))
        if frame is not None and np.array_equal(pose, rendered_from):
            publish(replace(frame, stamp=now))
        elif np.array_equal(pose, before):
            try:
                pipe.send((now, pose, world.beads(now)))
                frame, rendered_from = pipe.recv(), pose
            except (EOFError, ConnectionError):
                return  # the renderer is ended before this thread is


def gocator_for(cell: Cell) -> GocatorServer:
    """An emulator on the ports that the cell file names."""
    link = cell.settings.gocator
    if link is None or link.host != "127.0.0.1" or not (link.control_port and link.data_port):
        raise BadInput("the cell file's gocator must name 127.0.0.1 and both ports")
    return GocatorServer(link.protocol, control_port=link.control_port, data_port=link.data_port)


def stream_profiles(node: Node, world: World, server: GocatorServer) -> None:
    """Expose profiles at the laser's rate while it is started."""
    due = node.now()
    while True:
        due += world.profile_period
        node.sleep(max(due - node.now(), 0))
        if server.running:
            server.send(world.profiles(due, due + world.profile_period / 2)[0][0])
