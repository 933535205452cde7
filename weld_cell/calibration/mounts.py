"""The mounts of camera, laser and wire tip, each from poses in which the arm rests."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from weld_cell.calibration import guide
from weld_cell.calibration.adjustment import Adjustment, Problem, adjust, adjust_together, nudged
from weld_cell.calibration.watching import HOLD_S, Event, Hold, Photo, Say, holds, plate_line
from weld_core.errors import Refusal
from weld_core.geometry import Array, apply, pose, unit
from weld_core.profile import Profile
from weld_core.robot import Robot

_MIN_CORNERS = 12
_MIN_LINE = 0.012
_SAME_POSE_RAD = 0.02
_NEAR_THE_POINT = 0.02


class Measured(NamedTuple):
    """A mount in ``tool0``, its fit, and any observations that `refined` can use later."""

    mount: Array
    fit: Adjustment
    rows: Array | None = None


@dataclass(frozen=True)
class Board:
    """A ChArUco board of 7 by 5 squares, with markers from OpenCV's ``DICT_4X4_50``."""

    square: float = 0.05

    @property
    def pattern(self) -> cv2.aruco.CharucoBoard:
        """OpenCV's description of it."""
        markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
        return cv2.aruco.CharucoBoard((7, 5), self.square, 0.75 * self.square, markers)

    def image(self, square_px: int) -> Array:
        """Grey, with a white margin of half a square."""
        return self.pattern.generateImage((8 * square_px, 6 * square_px), None, square_px // 2)


@dataclass(frozen=True)
class Session:
    """An operator's session.

    Attributes:
        robot: With the mounts as far as they are known.
        events: From the arm, and from the one sensor that is wanted.
        say: Tells the operator.
        live: Whether to stop once enough has been seen. A recording is read to its end.
    """

    robot: Robot
    events: Iterable[Event]
    say: Say
    live: bool

    def gather[Seen](
        self, asks: Sequence[guide.Ask], see: Callable[[Hold], Seen | None], complaint: str
    ) -> tuple[Array, list[Seen]]:
        """Joint positions, with what was seen from each. A pose that is held again is replaced."""
        found: list[tuple[Array, Seen]] = []

        def ask() -> None:
            if self.live:
                self.say(
                    f"pose {len(found) + 1} of {len(asks)}: {asks[len(found)]}; hold {HOLD_S:g} s"
                )

        ask()
        for hold in holds(self.events):
            if (seen := see(hold)) is None:
                self.say(f"left out a pose: {complaint}")
                continue
            found = [
                each for each in found if np.abs(each[0] - hold.positions).max() > _SAME_POSE_RAD
            ]
            found.append((hold.positions, seen))
            if self.live and len(found) == len(asks):
                break
            ask()
        if not found:
            raise Refusal(
                f"no usable pose was held for {HOLD_S:g} s; one is left out if {complaint}"
            )
        return np.array([positions for positions, _ in found]), [seen for _, seen in found]


def _corners(board: Board, photo: Photo) -> Array | None:
    """The ray (corners, 3) to each inner corner of the board; NaN for one that is not seen."""
    pixels, numbers, _, _ = cv2.aruco.CharucoDetector(board.pattern).detectBoard(photo.color)
    if numbers is None or len(numbers) < _MIN_CORNERS:
        return None
    rays = np.full((len(board.pattern.getChessboardCorners()), 3), np.nan)
    rays[numbers.ravel().astype(int)] = photo.camera.rays(pixels.reshape(-1, 2))
    return rays


def measure_camera(session: Session, board: Board) -> Measured:
    """``tool0_from_camera``, from views of a board that lies still."""

    def see(hold: Hold) -> Array | None:
        return _corners(board, hold.reading) if isinstance(hold.reading, Photo) else None

    complaint = f"no fresh image shows {_MIN_CORNERS} of the board's corners"
    positions, views = session.gather(guide.CAMERA, see, complaint)
    rays, corners = np.array(views), np.array(board.pattern.getChessboardCorners(), float)
    drawn, seen = session.robot.mount("tool0", "camera"), np.isfinite(rays[0, :, 0])
    _, turn, shift = cv2.solvePnP(corners[seen], rays[0, seen, :2].copy(), np.eye(3), np.zeros(5))
    first = nudged(session.robot.base_from("camera", positions[0]), np.append(shift, turn))

    def misses(values: Array, flanges: Array) -> Array:
        camera_from_board = np.linalg.solve(
            flanges @ nudged(drawn, values[:6]), nudged(first, values[6:])
        )
        points = apply(camera_from_board[:, None], corners)
        return (points - points[..., 2:] * rays)[..., :2].reshape(len(rays), -1)

    limits = (0.002,) * 3 + (np.radians(0.3),) * 3
    advice = "lean and turn the camera further, about several axes"
    result = adjust(session.robot, positions, Problem(misses, 12, 4e-4, 8, 1e-3, limits, advice))
    return Measured(nudged(drawn, result.values[:6]), result)


def _laser_problem(robot: Robot, rows: Array) -> tuple[Array, Problem]:
    """Each row has the two ends of a line in the laser's frame, and then the joint positions."""
    drawn, ends, positions = (
        robot.mount("tool0", "laser"),
        rows[:, :6].reshape(-1, 2, 3),
        rows[:, 6:],
    )
    poses = robot.base_from("laser", positions)
    origin, up = np.median(poses[:, :3, 3], axis=0), unit(poses[:, :3, 2].mean(axis=0))
    sideways = np.linalg.svd(up[None])[2][1:]
    # Much of a pose's error shifts the whole line, so the line's slope is worth more.
    mixing = np.array([[0.5, 2.0], [0.5, -2.0]])

    def misses(values: Array, flanges: Array) -> Array:
        points = apply((flanges @ nudged(drawn, values[:6]))[:, None], ends)
        return ((points - origin) @ unit(up + values[6:8] @ sideways) - values[8]) @ mixing

    limits = (0.0006,) * 3 + (np.radians(0.4),) * 3
    advice = "lean the laser further, both along its line and across it, at several turns"
    return positions, Problem(misses, 9, 6e-5, 12, 2.5e-4, limits, advice)


def measure_laser(session: Session) -> Measured:
    """``tool0_from_laser``, from lines on a flat plate that lies still."""

    def see(hold: Hold) -> Array | None:
        if not isinstance(hold.reading, Profile):
            return None
        line = plate_line(hold.reading)
        return line.ravel() if np.linalg.norm(line[1] - line[0]) > _MIN_LINE else None

    complaint = f"no fresh profile shows {1000 * _MIN_LINE:g} mm of straight plate"
    positions, lines = session.gather(guide.LASER, see, complaint)
    robot, rows = session.robot, np.hstack([lines, positions])
    fit = adjust(robot, *_laser_problem(robot, rows))
    mount = nudged(robot.mount("tool0", "laser"), fit.values[:6])
    return Measured(mount, fit, np.delete(rows, fit.dropped, axis=0))


def _tip_problem(robot: Robot, positions: Array) -> tuple[Array, Problem]:
    drawn, point = robot.mount("tool0", "tcp"), np.median(robot.tip(positions), axis=0)

    def misses(values: Array, flanges: Array) -> Array:
        return apply(flanges @ drawn, values[:3]) - point - values[3:]

    advice = "lean the torch further, to every side, and turn it about the wire"
    return positions, Problem(misses, 6, 1.2e-4, 6, 3e-4, (0.0005,) * 3, advice)


def measure_tip(session: Session) -> Measured:
    """``tool0_from_tcp``, from touches of one fixed point. The wire's direction stays as it was."""
    positions, _ = session.gather(guide.TIP, lambda hold: True, "the joint states stop")
    robot, tips = session.robot, session.robot.tip(positions)
    positions = positions[np.linalg.norm(tips - np.median(tips, axis=0), axis=1) < _NEAR_THE_POINT]
    if not len(positions):
        raise Refusal("the wire rested on no one point")
    fit = adjust(robot, *_tip_problem(robot, positions))
    mount = robot.mount("tool0", "tcp") @ pose(fit.values[:3])
    return Measured(mount, fit, np.delete(positions, fit.dropped, axis=0))


def refined(robot: Robot, laser_rows: Array, tip_rows: Array) -> dict[str, Array]:
    """The laser's and the tip's mounts from one fit; nothing if their sessions disagree.

    A weld feels only the difference between the two mounts. Fitted together, they take up the
    same part of the arm's errors, which then cancels.
    """
    values = adjust_together(
        robot, [_laser_problem(robot, laser_rows), _tip_problem(robot, tip_rows)]
    )
    if values is None:
        return {}
    return {
        "laser": nudged(robot.mount("tool0", "laser"), values[0][:6]),
        "tcp": robot.mount("tool0", "tcp") @ pose(values[1][:3]),
    }
