"""A simulated run as a ROS 2 bag, with the topics that a real cell would record."""

import heapq
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from weld_cell.demo import Run
from weld_cell.record import MASK
from weld_core import messages, topics
from weld_core.image_files import read_labels
from weld_tracking.clouds import corrected_cloud

_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_NEVER,
    lifespan=_NEVER,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_NEVER,
    avoid_ros_namespace_conventions=False,
)
_LATCHED_TOPICS = ("/tf_static", topics.CORRECTED.name)

Entries = Iterator[tuple[float, str, Any]]
"""Time, topic and message, in order of time."""


def _robot(run: Run) -> Entries:
    robot = run.cell.robot
    log = run.world.controller.joint_log(run.record.events[0][0], run.world.clock.now())
    frames = {"tcp": "tcp", "laser": messages.LASER_FRAME, "camera": messages.CAMERA_FRAME}
    mounts = np.array([robot.mount("tool0", link) for link in frames])
    static = messages.transforms(log.stamps[[0] * len(frames)], "tool0", [*frames.values()], mounts)
    yield log.stamps[0], "/tf_static", messages.message("tf2_msgs/TFMessage", static)
    poses, children = robot.base_from("tool0", log.positions), ["tool0"] * len(log.stamps)
    moving = messages.transforms(log.stamps, messages.BASE_FRAME, children, poses)
    for stamp, positions, transform in zip(log.stamps, log.positions, moving, strict=True):
        yield (
            stamp,
            topics.JOINT_STATES.name,
            messages.joint_state(stamp, robot.joint_names, positions),
        )
        yield stamp, "/tf", messages.message("tf2_msgs/TFMessage", [transform])


def _camera(run: Run, folder: Path) -> Entries:
    for frame in run.camera.frames:
        t = frame.stamp
        for topic, message in messages.frame_messages(frame).items():
            yield t, topic.name, message
        if frame is run.camera.frames[0] and (folder / MASK).exists():
            yield t, topics.MASK.name, messages.image(t, read_labels(folder / MASK), "mono8")


def _laser(run: Run) -> Entries:
    for _, profiles in sorted(run.tracker.passes.items()):
        for profile in profiles:
            yield profile.stamp, topics.PROFILES.name, messages.cloud_from_profile(profile)


def _corrections(run: Run) -> Entries:
    for stamp, correction in run.tracker.corrections.items():
        yield stamp, topics.CORRECTED.name, corrected_cloud(stamp, correction)


def write_bag(run: Run, folder: Path) -> Path:
    """Write ``bag/``, in MCAP, into the folder that holds the run's record."""
    store, writer = (
        messages.typestore(),
        Writer(folder / "bag", version=9, storage_plugin=StoragePlugin.MCAP),
    )
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    streams = _robot(run), _camera(run, folder), _laser(run), _corrections(run)
    connections = {}
    with writer:
        for stamp, topic, message in heapq.merge(*streams, key=lambda entry: entry[0]):
            kind = message.__msgtype__
            if topic not in connections:
                qos = [_LATCHED] if topic in _LATCHED_TOPICS else []
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=store, offered_qos_profiles=qos
                )
            writer.write(connections[topic], round(stamp * 1e9), store.serialize_cdr(message, kind))
    return folder / "bag"
