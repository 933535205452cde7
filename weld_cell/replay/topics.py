"""Which of a bag's topics carry the sensors, judged by type and content before name."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from weld_core.bags import Bag, choose_topic
from weld_core.decoding import columns_from_cloud, depth_from_image
from weld_core.errors import BadInput


@dataclass(frozen=True)
class Wishes:
    """The topics that the user named."""

    color: str | None = None
    depth: str | None = None
    info: str | None = None
    joint: str | None = None
    profile: str | None = None


@dataclass(frozen=True)
class CameraTopics:
    """Colour, the depth that is aligned to it, and their camera info."""

    color: str
    depth: str
    info: str


def _firsts(bag: Bag, *kinds: str) -> dict[str, Any]:
    """The first message of each topic, leaving out what this stack itself has published."""
    topics = (topic for topic in bag.topics(*kinds) if not topic.startswith("/weld/"))
    return {topic: bag.first(topic).message for topic in topics}


def _is_depth(image: Any) -> bool:
    try:
        depth_from_image(image)
    except BadInput:
        return "compressedDepth" in getattr(image, "format", "")
    return True


def _is_flat(cloud: Any) -> bool:
    """Whether a cloud is one row in a plane of constant y, as a camera's is not."""
    if not any(field.name == "y" for field in cloud.fields):
        return cloud.height <= 1
    (y,) = columns_from_cloud(cloud, ["y"])
    return cloud.height <= 1 and len(np.unique(y[np.isfinite(y)])) <= 1


def _beside(info: str, image: str) -> bool:
    return image.startswith(info.rpartition("/")[0] + "/")


def _images(bag: Bag) -> tuple[dict[str, Any], list[str]]:
    """The first image of each topic, and the topics that hold depth."""
    images = _firsts(bag, "sensor_msgs/Image", "sensor_msgs/CompressedImage")
    return images, [topic for topic, image in images.items() if _is_depth(image)]


def _is_uncompressed(image: Any) -> bool:
    return hasattr(image, "encoding")


def color_topic(bag: Bag, wishes: Wishes) -> str:
    """The topic of colour images. Raises `BadInput` if there is none, or several would do."""
    images, depths = _images(bag)
    depth_frames = {images[topic].header.frame_id for topic in depths}
    return choose_topic(
        "colour images",
        "--color-topic",
        wishes.color,
        [topic for topic in images if topic not in depths],
        lambda topic: getattr(images[topic], "encoding", "") not in ("mono8", "8UC1"),
        lambda topic: images[topic].header.frame_id in depth_frames,
        lambda topic: _is_uncompressed(images[topic]),
    )


def camera_topics(bag: Bag, wishes: Wishes) -> CameraTopics:
    """The camera's topics. Raises `BadInput` if one is missing, or several would do."""
    color, (images, depths) = color_topic(bag, wishes), _images(bag)
    infos = _firsts(bag, "sensor_msgs/CameraInfo")
    frames = {topic: message.header.frame_id for topic, message in (images | infos).items()}

    def uncompressed(topic: str) -> bool:
        return _is_uncompressed(images[topic])

    def aligned(topic: str) -> bool:
        return frames[topic] == frames[color]

    depth = choose_topic(
        "depth images", "--depth-topic", wishes.depth, depths, aligned, uncompressed
    )
    info = choose_topic(
        "CameraInfo",
        "--info-topic",
        wishes.info,
        [*infos],
        aligned,
        lambda topic: _beside(topic, color),
        lambda topic: not _beside(topic, depth),
    )
    for topic in (depth, info):
        if not aligned(topic):
            raise BadInput(
                f"{topic} is in the frame {frames[topic]!r} and {color} in {frames[color]!r}; "
                "record the colour camera's info, and depth that is aligned to colour"
            )
    return CameraTopics(color, depth, info)


def joint_topic(bag: Bag, wishes: Wishes) -> str | None:
    """The topic of joint states, if there is one."""
    topics = bag.topics("sensor_msgs/JointState")
    if not topics and wishes.joint is None:
        return None
    return choose_topic(
        "JointState", "--joint-topic", wishes.joint, topics, lambda topic: topic == "/joint_states"
    )


def profile_topic(bag: Bag, wishes: Wishes) -> str | None:
    """The topic of laser profiles, if there is one."""
    clouds = _firsts(bag, "sensor_msgs/PointCloud2")
    topics = [topic for topic, cloud in clouds.items() if wishes.profile or _is_flat(cloud)]
    if not topics and wishes.profile is None:
        return None
    return choose_topic(
        "PointCloud2 profiles",
        "--profile-topic",
        wishes.profile,
        topics,
        lambda topic: "profile" in topic,
    )
