"""Our values from standard ROS 2 messages, whether ``rclpy`` or ``rosbags`` made them.

Where no conversion is needed, an array is a view of the message's data: do not change it.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from weld_core.camera import CameraModel
from weld_core.errors import BadInput
from weld_core.geometry import Array
from weld_core.profile import Profile

_COLORS = {  # channels, and the conversion to RGB
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
}
_DEPTHS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_DEPTH_HEADER_BYTES = 12  # compressedDepth: an int32 format, and two float32 for inverse depth
_DISTORTIONS = ("plumb_bob", "rational_polynomial")
_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))  # PointField


def stamp_of(message: Any) -> float:
    """The time in a message's header, in seconds."""
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def _grid(message: Any, item: Any, row_step: int) -> Array:
    """The (height, width) items of an image or a cloud, whose rows may be padded."""
    item = np.dtype(item).newbyteorder(">" if message.is_bigendian else "<")
    height, width, size = message.height, message.width, len(message.data)
    if row_step < width * item.itemsize or size < height * row_step:
        raise BadInput(
            f"{size} bytes in rows of {row_step} cannot hold "
            f"{width}x{height} items of {item.itemsize} bytes"
        )
    return np.ndarray((height, width), item, message.data, strides=(row_step, item.itemsize))


def _check_image(message: Any, content: str, encodings: Sequence[str]) -> None:
    if message.encoding not in encodings:
        raise BadInput(f"{content} is encoded as {message.encoding!r}; use {', '.join(encodings)}")
    if not message.width * message.height:
        raise BadInput(f"the {content} image is empty")


def _decompressed(message: Any, flags: int, *, skip: int = 0) -> Array:
    content = np.frombuffer(message.data, np.uint8)[skip:]
    image = cv2.imdecode(content, flags) if content.size else None
    if image is None:
        raise BadInput(f"the {message.format!r} image is damaged, or is neither PNG nor JPEG")
    return image


def color_from_image(message: Any) -> Array:
    """An ``Image`` or a ``CompressedImage`` as RGB, uint8, (height, width, 3)."""
    if hasattr(message, "format"):
        pixels = _decompressed(message, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        encoding = "rgb8" if "compressed rgb" in message.format else "bgr8"
    else:
        _check_image(message, "colour", list(_COLORS))
        encoding = message.encoding
        pixels = _grid(message, (np.uint8, (_COLORS[encoding][0],)), message.step)
    conversion = _COLORS[encoding][1]
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _compressed_depth(message: Any) -> Array:
    """Millimetre counts, or metres where the plugin has quantised floats as inverse depth."""
    skip = _DEPTH_HEADER_BYTES * ("compressedDepth" in message.format)
    counts = _decompressed(message, cv2.IMREAD_ANYDEPTH, skip=skip)
    if counts.dtype != np.uint16:
        raise BadInput(f"depth must have 16 bits, but the {message.format!r} image has not")
    if not (skip and message.format.startswith("32FC1")):
        return counts
    _, scale, offset = np.frombuffer(message.data, "<f4", 3)
    return scale / (np.where(counts > 0, counts, np.float32("nan")) - offset)


def depth_from_image(message: Any) -> Array:
    """An ``Image`` or a ``CompressedImage`` as float32 metres, with NaN where there is no depth.

    Integers are millimetres and floats are metres (REP 118).
    """
    if hasattr(message, "format"):
        values = _compressed_depth(message)
    else:
        _check_image(message, "depth", list(_DEPTHS))
        values = _grid(message, _DEPTHS[message.encoding], message.step)
    metres = np.divide(values, 1000 if values.dtype.kind == "u" else 1, dtype=np.float32)
    metres[(metres <= 0) | np.isinf(metres)] = np.nan
    return metres


def camera_from_info(message: Any) -> CameraModel:
    """The model of the unrectified image that a ``CameraInfo`` describes."""
    fx, _, cx, _, fy, cy, *_ = map(float, message.k)
    model, distortion = message.distortion_model, tuple(map(float, message.d)) or (0.0,) * 5
    if not (fx > 0 and fy > 0 and np.isfinite([*message.k, *distortion]).all()):
        raise BadInput(f"the camera info has focal lengths {fx} and {fy}; calibrate the camera")
    if model not in _DISTORTIONS and (model or any(distortion)):
        raise BadInput(f"unknown distortion model {model!r}; use {' or '.join(_DISTORTIONS)}")
    if len(distortion) not in (4, 5, 8):
        raise BadInput(f"{len(distortion)} distortion coefficients; expected 4, 5 or 8")
    return CameraModel(message.width, message.height, fx, fy, cx, cy, distortion)


def positions_from_state(message: Any, joint_names: Sequence[str]) -> Array:
    """The positions of the named joints in a ``JointState``, in the order of ``joint_names``."""
    # MotoROS2 prefixes its group if it has several, and always did before version 0.2.
    names = (name.removeprefix("group_1/") for name in message.name)
    positions = dict(zip(names, message.position, strict=False))
    if missing := [name for name in joint_names if name not in positions]:
        raise BadInput(
            f"the joint state has no position for {', '.join(missing)}; "
            f"it has {', '.join(positions) or 'none'}"
        )
    return np.array([positions[name] for name in joint_names], float)


def columns_from_cloud(message: Any, names: Sequence[str]) -> list[Array]:
    """One array (points,) for each named field of a ``PointCloud2``, in that field's own type."""
    fields = {field.name: field for field in message.fields if field.datatype in _FIELD_TYPES}
    if missing := [name for name in names if name not in fields]:
        raise BadInput(
            f"the cloud has no field {', '.join(missing)}; it has {', '.join(fields) or 'none'}"
        )
    layout: Any = {
        "names": names,
        "formats": [_FIELD_TYPES[fields[name].datatype] for name in names],
        "offsets": [fields[name].offset for name in names],
        "itemsize": message.point_step,
    }
    try:
        point = np.dtype(layout)
    except ValueError as error:
        raise BadInput(f"the cloud's fields overrun its point_step: {error}") from error
    # Drivers of single rows often leave row_step at zero.
    row_step = message.row_step if message.height > 1 else message.width * message.point_step
    points = _grid(message, point, row_step).reshape(-1)
    return [points[name] for name in names]


def profile_from_cloud(message: Any) -> Profile:
    """The x and z of a ``PointCloud2``, whatever its other fields."""
    x, z = columns_from_cloud(message, ("x", "z"))
    if message.height > 1 or {x.dtype.kind, z.dtype.kind} != {"f"}:
        raise BadInput("a profile must be one row of points with float fields x and z")
    return Profile(stamp_of(message), x, z)
