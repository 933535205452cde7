"""A simulated operator, who follows the calibration's guide.

Like a person, the operator sees where the tool really is. The calibration gets only what the
devices report.
"""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from weld_cell.calibration import guide
from weld_cell.calibration.mounts import Board, Session
from weld_cell.calibration.steps import Calibrator
from weld_cell.calibration.watching import HOLD_S, Event, JointState, Photo
from weld_core.calibration import CalibrationFile
from weld_core.cell import Cell
from weld_core.geometry import Array, apply, pose
from weld_core.trajectory import Trajectory
from weld_planning.kinematics import solve_afar, wound
from weld_sim import targets
from weld_sim.d455 import COLOR_CAMERA
from weld_sim.world import World
from weld_tracking.sensor_clock import SensorClock

_BLOCK = (0.75, 0.0, 0.15)
_ROUGHLY_DEG = 3
_HEADING = {"laser": -90, "tcp": 0, "camera": -90}  # of the link's x, with the laser outermost


class SimOperator:
    """Works in a world of its own, whose scene it replaces. Each method is one session."""

    def __init__(self, world: World, cell: Cell, rng: np.random.Generator) -> None:
        self._world, self._home, self._rng = world, cell.home, rng
        self._here, self._clock = cell.home, SensorClock()
        self._top = pose(_BLOCK, self._rng.normal(0, 0.01, 3))
        self._corner = apply(self._top, np.array([-1, 1, 0]) * targets.BLOCK_SIDE_M / 2)
        world.lay(targets.block(self._top))

    def _pose(self, link: str, ask: guide.Ask, target: Array, back: float = 0.0) -> Array:
        """A link's pose that looks at a target from ``back`` metres."""
        lean, toward, turn = np.array(ask[:3]) + self._rng.normal(0, _ROUGHLY_DEG, 3)
        angles = toward, lean, turn - toward + _HEADING[link]
        placed = np.eye(4)
        placed[:3, :3] = Rotation.from_euler("ZYZ", angles, degrees=True).as_matrix()
        placed[:3, 3] = target + back * placed[:3, 2]
        return placed if link == "laser" else placed @ pose(rpy=(np.pi, 0, 0))

    def _move(
        self, link: str, goal: Array, seconds: float, *, scanning: bool = False
    ) -> Iterator[Event]:
        world, robot = self._world, self._world.controller.arm.robot
        tcp, bend = goal @ robot.mount(link, "tcp"), np.sign(self._home[4:5])
        there = wound(solve_afar(robot, tcp[None], self._home, bend)[0], robot.limits[:2].mean(0))
        if np.isnan(there).any():  # out of reach
            there = self._here
        ends, start = np.array([self._here, there]), world.clock.now()
        world.controller.send(Trajectory(np.array([0, seconds]), ends, 0 * ends))
        world.clock.sleep(seconds)
        self._here = there
        return self._since(start, self._profiles(start) if scanning else [])

    def _profiles(self, start: float) -> list[Event]:
        found = zip(*self._world.profiles(start, self._world.clock.now()), strict=True)
        return [replace(each, stamp=self._clock.to_cell_time(each.stamp, at)) for each, at in found]

    def _since(self, start: float, readings: Iterable[Event]) -> Iterator[Event]:
        log = self._world.controller.joint_log(start + 0.01, self._world.clock.now())
        states = map(JointState, log.stamps.tolist(), log.positions)
        return heapq.merge(states, readings, key=lambda event: event.stamp)

    def _hold(self, link: str, goal: Array, board: Board | None = None) -> Iterator[Event]:
        """Only the readings from just before the hold counts are rendered."""
        yield from self._move(link, goal, 2.0)
        world, start = self._world, self._world.clock.now()
        world.clock.sleep(HOLD_S - 0.15)
        now = world.clock.now()
        readings = self._profiles(now - 0.02) if link == "laser" else []
        if board:
            sheet = pose((*_BLOCK[:2], 0), (np.pi, 0, -np.pi / 2))
            camera_from_sheet = np.linalg.solve(
                world.controller.true_pose(link, np.array([now]))[0], sheet
            )
            color = targets.photograph(
                self._rng, board.image(100), 8 * board.square, camera_from_sheet
            )
            readings = [Photo(now, color, COLOR_CAMERA)]
        world.clock.sleep(0.3)
        yield from self._since(start, readings)

    def _touch(self, ask: guide.Ask) -> Iterator[Event]:
        point = self._corner + self._rng.normal(0, targets.POINTING_M, 3)
        return self._hold("tcp", self._pose("tcp", ask, point))

    def camera(self, board: Board, asks: Iterable[guide.Ask] = guide.CAMERA) -> Iterator[Event]:
        """Show the board to the camera."""
        for ask in asks:
            middle = np.append(_BLOCK[:2] + self._rng.normal(0, 0.03, 2), 0)
            yield from self._hold(
                "camera", self._pose("camera", ask, middle, 0.5 + 0.05 * ask.place), board
            )

    def laser(self, asks: Iterable[guide.Ask] = guide.LASER) -> Iterator[Event]:
        """Lay the laser's line on the block."""
        for ask in asks:
            spot = apply(self._top, np.append(self._rng.uniform(-0.02, 0.02, 2), 0))
            yield from self._hold("laser", self._pose("laser", ask, spot, 0.002 * ask.place))

    def tip(self, asks: Iterable[guide.Ask] = guide.TIP) -> Iterator[Event]:
        """Touch the block's corner with the wire."""
        for ask in asks:
            yield from self._touch(ask)

    def delay(self, strokes: int = 12) -> Iterator[Event]:
        """Bob the laser over the block."""
        level = self._pose("laser", guide.Ask(0, 0, 0, 0), self._top[:3, 3])
        yield from self._move("laser", level @ pose((0, 0, -0.004)), 2.0)
        for stroke in range(strokes):
            goal, seconds = (
                level @ pose((0, 0, 0.004 * (-1) ** stroke)),
                self._rng.uniform(0.3, 0.5),
            )
            yield from self._move("laser", goal, round(seconds, 2), scanning=True)

    def check(self) -> Iterator[Event]:
        """Scan the block's corner, and touch it."""
        over = self._pose("laser", ask := guide.Ask(0, 0, 135, 0), self._corner)
        yield from self._move("laser", over @ pose((0, -0.012, 0)), 2.0)
        yield from self._move("laser", over @ pose((0, 0.003, 0)), 1.0, scanning=True)
        yield from self._touch(ask)


def calibrate(operator: SimOperator, drawn: Cell) -> CalibrationFile:
    """Go through all steps, from the drawing."""
    board, done = Board(), CalibrationFile(format=1)

    def calibrator(events: Iterable[Event]) -> Calibrator:
        return Calibrator(
            drawn.robot,
            drawn.stick_out,
            done,
            lambda robot: Session(robot, events, lambda _: None, False),
        )

    done = calibrator(operator.camera(board)).camera(board)
    done = calibrator(operator.laser()).laser()
    done = calibrator(operator.tip()).tip()
    done = calibrator(operator.delay()).delay()
    return calibrator(operator.check()).check()
