"""Poses to ask of the operator. They need only be roughly met."""

from typing import NamedTuple


class Ask(NamedTuple):
    """A pose, relative to looking straight down at the target, in degrees.

    Attributes:
        lean: From the vertical.
        toward: Where the tool leans to, as a bearing in ``base_link``; 0 is away from the robot.
        turn: About the tool's own direction, anticlockwise from above.
        place: From -1 to 1: where the target lies within the sensor's range, from near to far.
    """

    lean: int
    toward: int
    turn: int
    place: int

    def __str__(self) -> str:
        way = (
            "away from the robot",
            "to the robot's left",
            "toward the robot",
            "to the robot's right",
        )
        lean = (
            f"lean {self.lean} degrees {way[self.toward // 90]}" if self.lean else "stand upright"
        )
        range_ = ("", ", further off", ", closer in")[self.place]
        return f"{lean}, turned by {self.turn} degrees{range_}"


def _round(leans: tuple[int, ...], turns: tuple[int, ...], places: tuple[int, ...]) -> list[Ask]:
    """For each turn, an upright pose and then one that leans each way."""
    ways = [(0, 0), *((lean, toward) for lean in leans for toward in range(0, 360, 90))]
    poses = [(*way, turn) for turn in turns for way in ways]
    return [Ask(*pose, places[index % len(places)]) for index, pose in enumerate(poses)]


CAMERA = _round((25,), (0, -60, 60), (0, 1, -1))
LASER = _round((45,), (0, -45, -90, -135, 45, 90), (0, 1, -1))
TIP = _round((45,), (0, -90, 90), (0,))
