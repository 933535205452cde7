"""What the motion code asks of a planning back end."""

from dataclasses import dataclass
from typing import Protocol

from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_planning.obstacles import Obstacles


class Unreachable(Refusal):
    """The arm cannot make a move, or not without a collision. The text says where and why."""


class Impasse(Unreachable):
    """No way of holding the tool gets past this place on a seam, in a weld or in a scan."""

    def __init__(self, text: str, place: Array, *, scanning: bool = False) -> None:
        super().__init__(text)
        self.place, self.scanning = place, scanning


@dataclass(frozen=True)
class Berth:
    """The room that a move keeps from obstacles, in metres.

    Attributes:
        nozzle: For the shapes of the link ``tcp``.
        rest: For all other shapes.
        wire: For the wire; None where it is meant to touch the work.
        cloud_shift: Added to the camera's points, where the laser has shown them to be off.
        step: How far a point moves between two looks for collisions; by default twice ``rest``.
    """

    nozzle: float
    rest: float
    wire: float | None
    cloud_shift: tuple[float, ...] = (0.0, 0.0, 0.0)
    step: float | None = None

    def padding(self, link: str) -> float:
        """How far a link's shapes are grown."""
        return self.nozzle if link == "tcp" else self.rest


class Planner(Protocol):
    """Waypoints, collisions and free moves. Torch poses, timing and checks are built on top."""

    obstacles: Obstacles

    def set_obstacles(self, points: Array) -> None:
        """Avoid these points (n, 3) in ``base_link``, besides the cell's table and fixtures."""

    def solve(self, base_from_tcp: Array, seeds: Array) -> Array:
        """Joint positions for poses (n, 4, 4), each from a seed nearby; NaN where there is none."""

    def collides(self, positions: Array, berth: Berth) -> Array:
        """Which of the joint positions (n, joints) bring a shape too near to something."""

    def contact(self, position: Array, berth: Berth) -> tuple[str, str]:
        """For a position that collides: a link, and the obstacle or other link that it hits."""

    def connect(self, start: Array, goal: Array, berth: Berth) -> Array | None:
        """Joint positions from start to goal with clear straight lines between them, if found."""
