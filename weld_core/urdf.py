"""A `Robot` from its URDF and SRDF, and back."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import SubElement
from xml.parsers.expat import ExpatError

import numpy as np
import xacro
import yaml

from weld_core.errors import BadInput
from weld_core.files import reading
from weld_core.geometry import Array, pose, unit
from weld_core.robot import TOOL_FRAMES, Joint, Link, Robot, Shape

SHIPPED_URDF = Path(__file__).parent / "data" / "hc10_weld.urdf.xacro"
SHIPPED_SRDF = SHIPPED_URDF.with_name("hc10_weld.srdf")
SHIPPED_ARMS = SHIPPED_URDF.with_name("hc10_arms.yaml")
_PAINTS = {"arm": "0.85 0.87 0.9 1", "tool": "0.4 0.45 0.55 1"}  # or RViz draws all in red
GROUP = "manipulator"
"""The planning group: the chain from ``base_link`` to ``tcp``."""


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
    origin = _origin(collision)
    if collision.find("geometry/box") is not None:
        return Shape(link, origin, _numbers(collision, "geometry/box", "size") / 2, "box")
    if collision.find("geometry/sphere") is not None:
        radius = _numbers(collision, "geometry/sphere", "radius")
        return Shape(link, origin, radius.repeat(3), "sphere")
    if collision.find("geometry/cylinder") is None:
        raise ValueError(f"link {link}: collision shapes must be boxes, cylinders or spheres")
    radius, length = (_numbers(collision, "geometry/cylinder", k) for k in ("radius", "length"))
    return Shape(link, origin, np.concatenate([radius, radius, length / 2]), "cylinder")


def _chain(root: ElementTree.Element) -> tuple[tuple[Joint, ...], dict[str, Link]]:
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
    if len(joints) != 6:
        raise ValueError(f"the arm must have six joints, not {len(joints)}")
    return tuple(joints), links


def read_robot(urdf: Path, srdf: Path, arm: str) -> Robot:
    """Read one chain of revolute joints from ``base_link`` to ``tool0`` and the tool frames.

    Args:
        urdf: Plain, or with xacro's macros.
        srdf: Lists the pairs of links that are not checked against each other.
        arm: The variant, which a xacro file gets as its argument ``arm``.
    """
    if arm not in (arms := yaml.safe_load(SHIPPED_ARMS.read_bytes())):
        raise BadInput(f"robot.arm is {arm!r}; choose one of {', '.join(arms)}")
    with reading(srdf, ElementTree.ParseError):
        listed = ElementTree.parse(srdf).findall("disable_collisions")
        exempt = frozenset(frozenset(e.get(k, "") for k in ("link1", "link2")) for e in listed)
    with reading(urdf, xacro.XacroException, ExpatError):
        arguments = {"arm": arm, "arms": str(SHIPPED_ARMS)}
        root = ElementTree.fromstring(xacro.process_file(str(urdf), mappings=arguments).toxml())
        joints, links = _chain(root)
        shapes = [
            _shape(name, collision)
            for name in links
            for link in root.findall("link")
            if link.get("name") == name
            for collision in link.findall("collision")
        ]
        if not any(shape.link == "tcp" for shape in shapes):
            raise ValueError("link tcp must carry the nozzle's collision shapes")
        return Robot(joints, links, tuple(shapes), exempt)


def _spaced(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.12g}" for number in numbers)


def _add_origin(element: ElementTree.Element, transform: Array) -> None:
    # SciPy's Euler angles warn at a pitch of 90 degrees, which the flange has.
    yaw = np.arctan2(transform[1, 0], transform[0, 0])
    rest = pose(rpy=(0, 0, -yaw)) @ transform
    rpy = np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0]), yaw
    SubElement(element, "origin", xyz=_spaced(transform[:3, 3]), rpy=_spaced(rpy))


def _add_shape(element: ElementTree.Element, shape: Shape) -> None:
    _add_origin(element, shape.link_from_shape)
    radius, length = _spaced(shape.half_size[:1]), _spaced(2 * shape.half_size[2:])
    sizes = {
        "box": {"size": _spaced(2 * shape.half_size)},
        "cylinder": {"radius": radius, "length": length},
        "sphere": {"radius": radius},
    }
    SubElement(SubElement(element, "geometry"), shape.kind, sizes[shape.kind])


def urdf_text(robot: Robot) -> str:
    """A plain URDF of the robot as it is, calibration included, for MoveIt and RViz."""
    root = ElementTree.Element("robot", name="weld_cell")
    carriers: dict[int, str] = {}
    for name, link in robot.links.items():
        element = SubElement(root, "link", name=name)
        for shape in (shape for shape in robot.shapes if shape.link == name):
            _add_shape(visual := SubElement(element, "visual"), shape)
            paint = "tool" if link.body == len(robot.joints) else "arm"
            SubElement(SubElement(visual, "material", name=paint), "color", rgba=_PAINTS[paint])
            _add_shape(SubElement(element, "collision"), shape)
        if (parent := carriers.setdefault(link.body, name)) != name:
            element = SubElement(root, "joint", name=f"{name}_mount", type="fixed")
            _add_origin(element, link.body_from_link)
        elif link.body > 0:
            joint, parent = robot.joints[link.body - 1], carriers[link.body - 1]
            element = SubElement(root, "joint", name=joint.name, type="revolute")
            _add_origin(element, joint.origin)
            SubElement(element, "axis", xyz=_spaced(joint.axis))
            limits = {"lower": joint.lower, "upper": joint.upper, "velocity": joint.max_speed}
            SubElement(element, "limit", {k: str(v) for k, v in limits.items()}, effort="0")
        else:
            continue
        SubElement(element, "parent", link=parent)
        SubElement(element, "child", link=name)
    return ElementTree.tostring(root, "unicode")


def srdf_text(robot: Robot) -> str:
    """The SRDF that goes with `urdf_text`."""
    root = ElementTree.Element("robot", name="weld_cell")
    SubElement(
        SubElement(root, "group", name=GROUP), "chain", base_link="base_link", tip_link="tcp"
    )
    for first, second in sorted(sorted(pair) for pair in robot.exempt if len(pair) == 2):
        SubElement(root, "disable_collisions", link1=first, link2=second, reason="User")
    return ElementTree.tostring(root, "unicode")
