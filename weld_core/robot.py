"""A serial arm with its tool: kinematics and collision shapes."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, combinations, product
from typing import Literal

import numpy as np

from weld_core.geometry import Array, apply, pose

TOOL_FRAMES = ("tcp", "laser", "camera")
_IDENTITY = np.eye(4)


@dataclass(frozen=True)
class Joint:
    """A revolute joint. ``origin`` is its frame at zero, in the frame of the joint before."""

    name: str
    origin: Array
    axis: Array
    lower: float
    upper: float
    max_speed: float

    @cached_property
    def terms(self) -> Array:
        """Its frame in that of the joint before: a constant, and what sine and cosine multiply."""
        skew = np.zeros((4, 4))
        skew[:3, :3] = np.cross(np.eye(3), self.axis)
        terms: Array = self.origin @ np.stack([np.eye(4) + skew @ skew, skew, -skew @ skew])
        return terms


@dataclass(frozen=True)
class Link:
    """A frame that rides on body number ``body``: 0 is the base, and n follows the n-th joint."""

    body: int
    body_from_link: Array


@dataclass(frozen=True)
class Shape:
    """A box, or the sphere or the cylinder along z that fits in that box."""

    link: str
    link_from_shape: Array
    half_size: Array
    kind: Literal["box", "cylinder", "sphere"]

    @property
    def corners(self) -> Array:
        """The box's eight corners, in the link's frame."""
        return apply(self.link_from_shape, np.array([*product((-1, 1), repeat=3)]) * self.half_size)


@dataclass(frozen=True)
class Robot:
    """Kinematics and collision shapes. Joint positions are (..., joints) in radians.

    Attributes:
        joints: From the base outward.
        links: By name. Of those on one body, the first is the joint's own child.
        shapes: What may not touch anything.
        exempt: Pairs of links that are not checked against each other.
    """

    joints: tuple[Joint, ...]
    links: dict[str, Link]
    shapes: tuple[Shape, ...]
    exempt: frozenset[frozenset[str]]

    @property
    def joint_names(self) -> list[str]:
        """The joints, from the base outward."""
        return [joint.name for joint in self.joints]

    @cached_property
    def limits(self) -> Array:
        """Rows of lower limits, upper limits and top speeds."""
        return np.array([(j.lower, j.upper, j.max_speed) for j in self.joints]).T

    @cached_property
    def checked_pairs(self) -> list[tuple[str, str]]:
        """The pairs of links that must not touch, the outer one first."""
        solid = dict.fromkeys(shape.link for shape in reversed(self.shapes))
        return [pair for pair in combinations(solid, 2) if frozenset(pair) not in self.exempt]

    @cached_property
    def extremes(self) -> list[Array]:
        """For each body, the corners of a box round its shapes, as homogeneous columns (4, 8)."""
        points = [[np.zeros((1, 3))] for _ in range(len(self.joints) + 1)]
        for shape in self.shapes:
            link = self.links[shape.link]
            points[link.body].append(apply(link.body_from_link, shape.corners))
        spans = (zip(p.min(0), p.max(0), strict=True) for p in map(np.concatenate, points))
        return [np.array([*product(*span, [1])]).T for span in spans]

    @cached_property
    def _terms(self) -> Array:
        return np.array([joint.terms.reshape(3, 16) for joint in self.joints])

    def bodies(self, positions: Array) -> list[Array]:
        """``base_from_body`` for the base, and for each joint as far as positions are given."""
        *batch, count = positions.shape
        angles = positions.reshape(math.prod(batch), count).T
        factors = np.ones((*angles.shape, 3))
        factors[..., 1], factors[..., 2] = np.sin(angles), np.cos(angles)
        motions = (factors @ self._terms[:count]).reshape(count, *batch, 4, 4)
        return [np.zeros((*batch, 1, 1)) + _IDENTITY, *accumulate(motions, np.matmul)]

    def base_from(self, link: str, positions: Array) -> Array:
        """Forward kinematics: a link's pose in ``base_link``."""
        return self.bodies(positions)[self.links[link].body] @ self.links[link].body_from_link

    def tip(self, positions: Array) -> Array:
        """The wire tip's position in ``base_link``."""
        return self.base_from("tcp", positions)[..., :3, 3]

    def jacobian(self, positions: Array) -> tuple[Array, Array]:
        """``base_from_tcp``, and the tip's velocity over the tool's turn (..., 6, joints)."""
        bodies = self.bodies(positions)[1:]
        tcp = bodies[-1] @ self.links["tcp"].body_from_link
        pairs = zip(bodies, self.joints, strict=True)
        axes = np.stack([body[..., :3, :3] @ joint.axis for body, joint in pairs], axis=-1)
        levers = tcp[..., :3, 3:] - np.stack([body[..., :3, 3] for body in bodies], axis=-1)
        return tcp, np.concatenate([np.cross(axes, levers, axis=-2), axes], axis=-2)

    def mount(self, parent: str, child: str) -> Array:
        """``parent_from_child`` for two links of one body."""
        return np.linalg.solve(self.links[parent].body_from_link, self.links[child].body_from_link)

    def with_mounts(self, tool0_from: dict[str, Array]) -> "Robot":
        """The same robot with tool frames, and their shapes, where calibration found them."""
        flange = self.links["tool0"]
        moved = {
            name: Link(flange.body, flange.body_from_link @ mount)
            for name, mount in tool0_from.items()
        }
        return replace(self, links=self.links | moved)

    def with_stick_out(self, length: float) -> "Robot":
        """The same torch with its wire tip, the ``tcp``, this far out of the nozzle."""
        nozzle = [shape.corners[:, 2].max() for shape in self.shapes if shape.link == "tcp"]
        old_from_new, tcp = pose((0, 0, max(nozzle) + length)), self.links["tcp"]
        shapes = tuple(
            replace(shape, link_from_shape=np.linalg.solve(old_from_new, shape.link_from_shape))
            if shape.link == "tcp"
            else shape
            for shape in self.shapes
        )
        moved = Link(tcp.body, tcp.body_from_link @ old_from_new)
        return replace(self, links=self.links | {"tcp": moved}, shapes=shapes)
