"""Our values as standard ROS 2 messages, built with ``rosbags`` so that no ROS is needed."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore
from scipy.spatial.transform import Rotation

from weld_core import topics
from weld_core.camera import CameraModel, Frame
from weld_core.geometry import Array
from weld_core.profile import Profile
from weld_core.topics import Topic

BASE_FRAME, LASER_FRAME, CAMERA_FRAME = "base_link", "laser", "camera_color_optical_frame"


@cache
def typestore() -> Typestore:
    """Jazzy's message definitions."""
    return get_typestore(Stores.ROS2_JAZZY)


def message(kind: str, /, *args: Any, **fields: Any) -> Any:
    """An instance of ``package/Type``."""
    return typestore().types[kind.replace("/", "/msg/")](*args, **fields)


def header(stamp: float, frame: str) -> Any:
    """A ``std_msgs/Header``."""
    time = message("builtin_interfaces/Time", *divmod(round(stamp * 1e9), 10**9))
    return message("std_msgs/Header", time, frame)


def image(stamp: float, pixels: Array, encoding: str) -> Any:
    """A ``sensor_msgs/Image`` from the colour camera's point of view."""
    data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
    height, width = pixels.shape[:2]
    head = header(stamp, CAMERA_FRAME)
    return message("sensor_msgs/Image", head, height, width, encoding, 0, len(data) // height, data)


def camera_info(stamp: float, camera: CameraModel) -> Any:
    """A ``sensor_msgs/CameraInfo``."""
    return message(
        "sensor_msgs/CameraInfo",
        header=header(stamp, CAMERA_FRAME),
        height=camera.height,
        width=camera.width,
        distortion_model="rational_polynomial" if len(camera.distortion) > 5 else "plumb_bob",
        d=np.array(camera.distortion),
        k=camera.matrix.ravel(),
        r=np.eye(3).ravel(),
        p=(camera.matrix @ np.eye(3, 4)).ravel(),
        binning_x=0,
        binning_y=0,
        roi=message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
    )


def frame_messages(frame: Frame) -> dict[Topic, Any]:
    """A frame as realsense-ros gives it."""
    millimetres = np.nan_to_num(1000 * frame.depth).round().astype("<u2")
    info = camera_info(frame.stamp, frame.camera)
    return {
        topics.COLOR: image(frame.stamp, frame.color, "rgb8"),
        topics.CAMERA_INFO: info,
        topics.DEPTH: image(frame.stamp, millimetres, "16UC1"),
        topics.DEPTH_INFO: info,
    }


def text(content: str) -> Any:
    """A ``std_msgs/String``."""
    return message("std_msgs/String", content)


def joint_state(stamp: float, names: list[str], positions: Array) -> Any:
    """A ``sensor_msgs/JointState`` with positions only."""
    none = np.empty(0)
    return message("sensor_msgs/JointState", header(stamp, ""), names, positions, none, none)


def _quaternions(transforms: Array) -> list[Any]:
    rotations = Rotation.from_matrix(transforms[:, :3, :3]).as_quat()  # x, y, z, w, as in ROS
    return [message("geometry_msgs/Quaternion", *row) for row in rotations.tolist()]


def points(rows: Array) -> list[Any]:
    """A ``geometry_msgs/Point`` for each row."""
    return [message("geometry_msgs/Point", *row) for row in rows.tolist()]


def poses(transforms: Array) -> list[Any]:
    """A ``geometry_msgs/Pose`` for each transform (n, 4, 4)."""
    parts = zip(points(transforms[:, :3, 3]), _quaternions(transforms), strict=True)
    return [message("geometry_msgs/Pose", *each) for each in parts]


def transforms(stamps: Array, parent: str, children: list[str], poses: Array) -> list[Any]:
    """A ``geometry_msgs/TransformStamped`` for each stamp, child and pose."""
    rows = zip(stamps, children, poses[:, :3, 3].tolist(), _quaternions(poses), strict=True)
    return [
        message(
            "geometry_msgs/TransformStamped",
            header(stamp, parent),
            child,
            message("geometry_msgs/Transform", message("geometry_msgs/Vector3", *xyz), rotation),
        )
        for stamp, child, xyz, rotation in rows
    ]


def point_cloud(stamp: float, frame: str, names: tuple[str, ...], columns: Array) -> Any:
    """A ``sensor_msgs/PointCloud2`` with one FLOAT32 field for each named column."""
    fields = [message("sensor_msgs/PointField", name, 4 * i, 7, 1) for i, name in enumerate(names)]
    data = np.ascontiguousarray(columns, "<f4").view(np.uint8).ravel()
    return message(
        "sensor_msgs/PointCloud2",
        header=header(stamp, frame),
        height=1,
        width=len(columns),
        fields=fields,
        is_bigendian=False,
        point_step=4 * len(names),
        row_step=len(data),
        data=data,
        is_dense=bool(np.isfinite(columns).all()),
    )


def cloud_from_profile(profile: Profile) -> Any:
    """A profile as a cloud in the laser's frame."""
    columns = np.column_stack([profile.x, np.zeros_like(profile.x), profile.z])
    return point_cloud(profile.stamp, LASER_FRAME, ("x", "y", "z"), columns)
