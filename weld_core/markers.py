"""``visualization_msgs/Marker``, with defaults for its many fields."""

from enum import IntEnum
from typing import Any

import numpy as np

from weld_core.messages import BASE_FRAME, header, message, poses

DELETE_ALL = 3


class Shape(IntEnum):
    """The marker types in use."""

    SPHERE = 2
    LINE_STRIP = 4
    TEXT = 9
    TRIANGLES = 11


def marker(
    name: str,
    number: int,
    shape: Shape,
    size: tuple[float, ...],
    rgb: tuple[float, ...],
    **more: Any,
) -> Any:
    """A ``visualization_msgs/Marker`` in ``base_link``, with any other fields as given.

    A fourth value in ``rgb`` is the opacity.
    """
    make, head = message, header(0, BASE_FRAME)
    nothing = np.empty(0, np.uint8)
    fields = {
        "header": head,
        "ns": name,
        "id": number,
        "type": shape,
        "action": 0,
        "pose": poses(np.eye(4)[None])[0],
        "scale": make("geometry_msgs/Vector3", *size),
        "color": make("std_msgs/ColorRGBA", *(*rgb, 1)[:4]),
        "lifetime": make("builtin_interfaces/Duration", 0, 0),
        "texture": make("sensor_msgs/CompressedImage", head, "", nothing),
        "mesh_file": make("visualization_msgs/MeshFile", "", nothing),
        **{name: [] for name in ("points", "colors", "uv_coordinates")},
        **dict.fromkeys(("texture_resource", "text", "mesh_resource"), ""),
        **dict.fromkeys(("frame_locked", "mesh_use_embedded_materials"), False),
    }
    return make("visualization_msgs/Marker", **fields | more)
