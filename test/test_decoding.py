import array
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest

from weld_core import decoding, messages
from weld_core.camera import CameraModel
from weld_core.errors import BadInput
from weld_core.messages import message
from weld_core.pairing import Pairing

RGB = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
ALPHA = np.full((4, 6), 7, np.uint8)
MILLIMETRES = np.array([[0, 400, 513], [1500, 0, 9000]], np.uint16)
METRES = np.array([[np.nan, 0.4, 0.513], [1.5, np.nan, 9]])
CAMERA = CameraModel(848, 480, 425, 426, 420, 238, (-0.057, 0.068, 0.0004, 0.0007, -0.022))


def image(pixels, encoding, *, padding=0):
    """With its data as rclpy holds it."""
    data = array.array("B", b"".join(row.tobytes() + b"\xff" * padding for row in pixels))
    return replace(
        messages.image(0, pixels, encoding),
        data=data,
        step=len(data) // len(pixels),
        is_bigendian=pixels.dtype.byteorder == ">",
    )


def compressed(pixels, name, head=b""):
    data = np.frombuffer(head + cv2.imencode(".png", pixels)[1].tobytes(), np.uint8)
    return message("sensor_msgs/CompressedImage", messages.header(0, ""), name, data)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "pixels", "expected"),
    [
        ("rgb8", RGB, RGB),
        ("bgr8", RGB[..., ::-1], RGB),
        ("rgba8", np.dstack([RGB, ALPHA]), RGB),
        ("bgra8", np.dstack([RGB[..., ::-1], ALPHA]), RGB),
        ("mono8", RGB[..., 0], RGB[..., [0, 0, 0]]),
    ],
)
def test_every_colour_encoding_gives_rgb(encoding, pixels, expected, padding):
    color = decoding.color_from_image(image(pixels, encoding, padding=padding))
    assert np.array_equal(color, expected)


def test_rgb_is_not_copied():
    sent = messages.image(0, RGB, "rgb8")
    assert np.shares_memory(decoding.color_from_image(sent), sent.data)


@pytest.mark.parametrize("name", ["png", "rgb8; png compressed bgr8", "bgr8; png compressed rgb8"])
def test_compressed_colour_follows_the_order_that_its_format_names(name):
    pixels = RGB if name.endswith("rgb8") else RGB[..., ::-1]
    assert np.array_equal(decoding.color_from_image(compressed(pixels, name)), RGB)


def inverse_depth():
    scale, offset = 10100, -1009  # the plugin's defaults: a quantisation of 100, up to 10 m
    counts = np.nan_to_num(scale / METRES + offset).round().astype(np.uint16)
    return compressed(counts, "32FC1; compressedDepth png", struct.pack("<iff", 0, scale, offset))


@pytest.mark.parametrize(
    "sent",
    [
        image(MILLIMETRES, "16UC1"),
        image(MILLIMETRES.astype(">u2"), "mono16", padding=3),
        image(np.nan_to_num(METRES, nan=np.inf).astype("<f4"), "32FC1"),
        image(np.nan_to_num(METRES).astype(">f4"), "32FC1", padding=4),
        compressed(MILLIMETRES, "16UC1; png compressed"),
        compressed(MILLIMETRES, "16UC1; compressedDepth", bytes(12)),
        inverse_depth(),
    ],
)
def test_every_depth_encoding_gives_metres(sent):
    depth = decoding.depth_from_image(sent)
    assert depth.dtype == np.float32
    assert depth == pytest.approx(METRES, rel=3e-4, nan_ok=True)


def test_camera_info_and_stamp_survive_the_round_trip():
    info = messages.camera_info(86400.25, CAMERA)
    assert (decoding.camera_from_info(info), decoding.stamp_of(info)) == (CAMERA, 86400.25)


def test_joints_are_found_in_any_order_and_under_a_group_prefix():
    state = messages.joint_state(0, ["group_2/a", "group_1/b", "table", "group_1/a"], np.arange(4))
    assert decoding.positions_from_state(state, ["a", "b"]).tolist() == [3, 1]
    with pytest.raises(BadInput, match="no position for c, d;"):
        decoding.positions_from_state(state, ["a", "c", "d"])


def test_cloud_fields_are_read_by_offset_type_and_byte_order():
    layout = [("z", 0, 8), ("ring", 8, 2), ("x", 12, 7)]
    fields = [message("sensor_msgs/PointField", *field, 1) for field in layout]
    data = struct.pack(">" + "dB3xf4x" * 2, 0.5, 7, -1, 0.25, 9, 1)
    head = messages.header(3, "")
    cloud = message("sensor_msgs/PointCloud2", head, 1, 2, fields, True, 20, 0, data, True)
    assert decoding.columns_from_cloud(cloud, ["ring"])[0].tolist() == [7, 9]
    profile = decoding.profile_from_cloud(cloud)
    assert (profile.stamp, profile.x.tolist(), profile.z.tolist()) == (3, [-1, 1], [0.5, 0.25])


INFO = messages.camera_info(0, CAMERA)
CLOUD = messages.point_cloud(0, "", ("x", "z"), np.zeros((4, 2)))


@pytest.mark.parametrize(
    ("decode", "sent", "cause"),
    [
        (decoding.color_from_image, image(RGB, "yuv422"), "'yuv422'; use rgb8"),
        (decoding.color_from_image, replace(image(RGB, "rgb8"), height=5), "cannot hold 6x5"),
        (decoding.color_from_image, replace(image(RGB, "bgr8"), height=0), "empty"),
        (decoding.color_from_image, compressed(RGB, "h264", b"?"), "'h264' image is damaged"),
        (decoding.depth_from_image, image(RGB, "rgb8"), "'rgb8'; use 16UC1"),
        (decoding.depth_from_image, compressed(ALPHA, "16UC1; jpeg compressed"), "16 bits"),
        (decoding.camera_from_info, replace(INFO, k=np.zeros(9)), "calibrate the camera"),
        (decoding.camera_from_info, replace(INFO, distortion_model="equidistant"), "equidistant"),
        (decoding.camera_from_info, replace(INFO, d=np.ones(3)), "3 distortion"),
        (decoding.profile_from_cloud, replace(CLOUD, fields=CLOUD.fields[:1]), "no field z"),
        (decoding.profile_from_cloud, replace(CLOUD, point_step=4), "point_step"),
        (decoding.profile_from_cloud, replace(CLOUD, height=2, width=2, row_step=16), "one row"),
    ],
)
def test_a_bad_message_names_the_cause(decode, sent, cause):
    with pytest.raises(BadInput, match=cause):
        decode(sent)


@pytest.mark.parametrize("lag", [0, 5])
def test_frames_pair_by_stamp_when_colour_and_depth_are_lost_independently(lag):
    """Field fault 4."""
    rng, pairing = np.random.default_rng(4), Pairing(["color", "depth"])
    color, depth = ({*np.flatnonzero(rng.random(300) < 0.6).tolist(), 300} for _ in range(2))
    arrivals = sorted([(n, "color", n) for n in color] + [(n + lag, "depth", n) for n in depth])
    sets = [pairing.add(name, n / 30 + rng.uniform(0, 0.002), n) for _, name, n in arrivals]
    assert list(filter(None, sets)) == [{"color": n, "depth": n} for n in sorted(color & depth)]
    assert pairing.lost == {"color": len(depth - color), "depth": len(color - depth)}


def test_a_silent_stream_holds_up_only_a_few_items():
    pairing = Pairing(["color", "depth"], depth=3)
    assert not any(pairing.add("color", n, n) for n in range(100))
    assert pairing.lost == {"color": 0, "depth": 97}
    assert pairing.add("depth", 97, "late") == {"color": 97, "depth": "late"}
    assert pairing.add("depth", 96, "too late") is None
