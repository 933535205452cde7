"""A serial arm with its tool, read from a URDF."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from weld_core.files import reading
from weld_core.geometry import Array, pose, unit

TOOL_FRAMES = ("tcp", "laser", "camera")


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
    def _rodrigues(self) -> Array:
        skew = np.zeros((4, 4))
        skew[:3, :3] = np.cross(np.eye(3), self.axis)
        terms: Array = self.origin @ np.stack([np.eye(4), skew, skew @ skew])
        return terms

    def motion(self, angle: Array) -> Array:
        """This joint's frame in the frame of the joint before."""
        fixed, sine, versine = self._rodrigues
        angle = angle[..., None, None]
        return fixed + np.sin(angle) * sine + (1 - np.cos(angle)) * versine


@dataclass(frozen=True)
class Link:
    """A frame that rides on body number ``body``: 0 is the base, and n follows the n-th joint."""

    body: int
    body_from_link: Array


@dataclass(frozen=True)
class Shape:
    """A box, or the cylinder along z that fits in that box."""

    link: str
    link_from_shape: Array
    half_size: Array
    cylinder: bool


@dataclass(frozen=True)
class Robot:
    """Kinematics and collision shapes. Joint positions are (..., joints) in radians."""

    joints: tuple[Joint, ...]
    links: dict[str, Link]
    shapes: tuple[Shape, ...]

    @property
    def joint_names(self) -> list[str]:
        """The joints, from the base outward."""
        return [joint.name for joint in self.joints]

    @cached_property
    def limits(self) -> Array:
        """Rows of lower limits, upper limits and top speeds."""
        return np.array([(j.lower, j.upper, j.max_speed) for j in self.joints]).T

    def bodies(self, positions: Array) -> list[Array]:
        """``base_from_body`` for the base and for each joint."""
        frames = [np.broadcast_to(np.eye(4), (*positions.shape[:-1], 4, 4))]
        for index, joint in enumerate(self.joints):
            frames.append(frames[-1] @ joint.motion(positions[..., index]))
        return frames

    def base_from(self, link: str, positions: Array) -> Array:
        """Forward kinematics: a link's pose in ``base_link``."""
        return self.bodies(positions)[self.links[link].body] @ self.links[link].body_from_link

    def tip(self, positions: Array) -> Array:
        """The wire tip's position in ``base_link``."""
        return self.base_from("tcp", positions)[..., :3, 3]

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


def _text(element: ElementTree.Element, tag: str, attribute: str, default: str = "") -> str:
    found = element.find(tag)
    if not (text := default if found is None else found.get(attribute, default)):
        raise ValueError(f"{element.tag} {element.get('name', '')} lacks <{tag} {attribute}=...>")
    return text


def _numbers(element: ElementTree.Element, tag: str, attribute: str, default: str = "") -> Array:
    return np.array(_text(element, tag, attribute, default).split(), float)


def _origin(element: ElementTree.Element) -> Array:
    return pose(*(_numbers(element, "origin", name, "0 0 0") for name in ("xyz", "rpy")))


def _shape(link: str, collision: ElementTree.Element) -> Shape:
    if collision.find("geometry/box") is not None:
        size = _numbers(collision, "geometry/box", "size")
        return Shape(link, _origin(collision), size / 2, cylinder=False)
    if collision.find("geometry/cylinder") is None:
        raise ValueError(f"link {link}: collision shapes must be boxes or cylinders")
    radius, length = (float(_text(collision, "geometry/cylinder", k)) for k in ("radius", "length"))
    return Shape(link, _origin(collision), np.array([radius, radius, length / 2]), cylinder=True)


def read_urdf(path: Path) -> Robot:
    """Read one chain of revolute joints from ``base_link`` to ``tool0`` and the tool frames."""
    with reading(path, ElementTree.ParseError):
        root = ElementTree.parse(path).getroot()
        joints: list[Joint] = []
        links, parents = {"base_link": Link(0, np.eye(4))}, ["base_link"]
        for parent in parents:
            for element in root.findall("joint"):
                if _text(element, "parent", "link") != parent:
                    continue
                name, child = element.get("name", ""), _text(element, "child", "link")
                body, origin = links[parent].body, links[parent].body_from_link @ _origin(element)
                if child in links:
                    raise ValueError(f"link {child} has two parents")
                if element.get("type") == "fixed":
                    links[child] = Link(body, origin)
                elif element.get("type") == "revolute" and body == len(joints):
                    axis = unit(_numbers(element, "axis", "xyz", "1 0 0"))
                    limits = (_text(element, "limit", k) for k in ("lower", "upper", "velocity"))
                    joints.append(Joint(name, origin, axis, *map(float, limits)))
                    links[child] = Link(body + 1, np.eye(4))
                else:
                    raise ValueError(f"joint {name} must be fixed, or revolute in a single chain")
                parents.append(child)
        for name in ("tool0", *TOOL_FRAMES):
            if name not in links or links[name].body != len(joints):
                raise ValueError(f"the last joint must carry a link named {name}")
        shapes = [
            _shape(name, collision)
            for link in root.findall("link")
            if (name := link.get("name", "")) in links
            for collision in link.findall("collision")
        ]
        return Robot(tuple(joints), links, tuple(shapes))
