"""A D455 made of the SDK's own software device."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

rs = pytest.importorskip("pyrealsense2", reason="pyrealsense2 needs libusb", exc_type=ImportError)

SERIAL, FPS, EPOCH = "0455", 30, 1.8e9
COEFFICIENTS = [-0.057, 0.068, 0.0004, 0.0007, -0.022]
DEPTH_UNIT_M = 0.0001
RGB = (200, 100, 50)
COLOR_FROM_DEPTH = rs.extrinsics()
COLOR_FROM_DEPTH.rotation = Rotation.from_rotvec([0.01, -0.02, 0.01]).as_matrix().ravel("F")
COLOR_FROM_DEPTH.translation = [-0.059, 0.0003, 0.0004]


def intrinsics(size, focal=0.494, model=rs.distortion.inverse_brown_conrady, coeffs=COEFFICIENTS):
    """A lens whose focal length is ``focal`` times the image's width."""
    lens = rs.intrinsics()
    lens.width, lens.height = size
    lens.fx, lens.fy = focal * lens.width, 0.999 * focal * lens.width
    lens.ppx, lens.ppy = 0.502 * lens.width, 0.504 * lens.height
    lens.model, lens.coeffs = model, coeffs
    return lens


class SoftwareCamera(rs.software_device):
    """Unless it is given other depth, frame ``n`` shows a wall at 0.5 m and ``n`` centimetres."""

    def __init__(self, size=(106, 60), layout=rs.format.rgb8):
        super().__init__()
        self.register_info(rs.camera_info.serial_number, SERIAL)
        self.mode = {"width": size[0], "height": size[1], "fps": FPS}
        self.color_lens = intrinsics(size)
        self.depth_lens = intrinsics(size, 0.47, rs.distortion.brown_conrady, [0] * 5)
        self.streams = {
            "depth": self._stream(rs.stream.depth, rs.format.z16, 2, self.depth_lens),
            "color": self._stream(rs.stream.color, layout, 3, self.color_lens),
        }
        self.streams["depth"][0].add_read_only_option(rs.option.depth_units, DEPTH_UNIT_M)
        self.streams["depth"][1].register_extrinsics_to(self.streams["color"][1], COLOR_FROM_DEPTH)
        self.create_matcher(rs.matchers.default)
        channels = RGB[::-1] if layout == rs.format.bgr8 else RGB
        self._color = np.full((*size[::-1], 3), channels, np.uint8)

    def _stream(self, kind, layout, pixel_bytes, lens):
        stream = rs.video_stream()
        stream.type, stream.fmt, stream.bpp, stream.uid = kind, layout, pixel_bytes, kind.value
        stream.width, stream.height, stream.fps = lens.width, lens.height, FPS
        stream.intrinsics = lens
        sensor = self.add_sensor(kind.name)
        return sensor, sensor.add_video_stream(stream).as_video_stream_profile()

    def expose(self, number, *, depth=None, only=None, domain=rs.timestamp_domain.global_time):
        if depth is None:
            depth = np.full(self._color.shape[:2], 0.5 + number / 100)
        images = {"depth": np.rint(depth / DEPTH_UNIT_M).astype(np.uint16), "color": self._color}
        for name in [only] if only else images:
            sensor, profile = self.streams[name]
            frame = rs.software_video_frame()
            frame.profile, frame.pixels = profile, images[name]
            frame.stride, frame.bpp = images[name].strides[:2]
            frame.frame_number, frame.depth_units = number, DEPTH_UNIT_M
            frame.timestamp, frame.domain = 1000 * (EPOCH + number / FPS), domain
            sensor.on_video_frame(frame)

    def record(self, path: Path, count, *, only=None):
        recorder = rs.recorder(str(path), self)
        streams = [self.streams[only]] if only else self.streams.values()
        for sensor, profile in streams:
            sensor.open(profile)
            sensor.start(rs.frame_queue())
        for number in range(count):
            self.expose(number, only=only)
        for sensor, _ in streams:
            sensor.stop()
            sensor.close()
        del recorder  # which closes the file
        return path
