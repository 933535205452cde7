"""RGB-D frames through ``pyrealsense2``, from a live camera or from one of the SDK's recordings."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import pyrealsense2 as rs

from weld_core.camera import CameraModel, Frame, pixel_rays
from weld_core.errors import Refusal
from weld_core.files import reading
from weld_core.geometry import Array

_POLL_MS = 20
_READ_AHEAD = 12  # a playback's resume() waits for room; the SDK drops frames when 16 are held
_RGB_CHANNELS = {
    rs.format.rgb8: [0, 1, 2],
    rs.format.rgba8: [0, 1, 2],
    rs.format.bgr8: [2, 1, 0],
    rs.format.bgra8: [2, 1, 0],
}
_PLUMB_BOB = (
    rs.distortion.brown_conrady,
    rs.distortion.inverse_brown_conrady,
    rs.distortion.modified_brown_conrady,
)
_BATCH = 2**14  # points at a time, which keeps them in the cache
_STEP = 1.05  # the ratio of depths that sets two surfaces apart


def camera_from_intrinsics(lens: rs.intrinsics) -> CameraModel:
    """The SDK's intrinsics in ROS's convention.

    Despite its name, the SDK's inverse Brown-Conrady model distorts rays into pixels, as
    ``plumb_bob`` does, so the coefficients carry over. The two differ only in whether the
    tangential terms see the radial ones: by hundredths of a pixel on a D455.
    """
    distortion = (0.0,) * 5 if lens.model == rs.distortion.none else tuple(lens.coeffs)
    if lens.model not in (*_PLUMB_BOB, rs.distortion.none):
        raise ValueError(f"the distortion model is {lens.model.name}, and not Brown-Conrady")
    if not (lens.fx > 0 and lens.fy > 0):
        raise ValueError(f"the focal lengths are {lens.fx} and {lens.fy}; calibrate the camera")
    return CameraModel(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy, distortion)


@dataclass(frozen=True)
class _Alignment:
    """Moves depth into the colour image.

    ``rs.align`` would, but on x86 it ignores the D455's colour distortion and misses by 4 pixels.

    Attributes:
        camera: The colour camera.
        rays: Each depth pixel's ray, turned into the colour frame, (3, pixels).
        origin: Where those rays begin, (3, 1).
    """

    camera: CameraModel
    rays: Array
    origin: Array

    @classmethod
    def between(cls, color: rs.stream_profile, depth: rs.stream_profile) -> Self:
        color_camera, depth_camera = (
            camera_from_intrinsics(profile.as_video_stream_profile().intrinsics)
            for profile in (color, depth)
        )
        color_from_depth = depth.get_extrinsics_to(color)
        rotation = np.reshape(color_from_depth.rotation, (3, 3), order="F")
        rays = rotation @ pixel_rays(depth_camera).reshape(-1, 3).T
        origin = np.array(color_from_depth.translation, np.float32)[:, None]
        return cls(color_camera, rays.astype(np.float32), origin)

    def apply(self, depth: rs.depth_frame) -> Array:
        """Metres along the colour camera's axis to the nearest surface; NaN where none is seen."""
        counts, unit = np.asarray(depth.get_data()).ravel(), np.float32(depth.get_units())
        width, height = self.camera.width, self.camera.height
        nearness = np.zeros(height * width, np.float32)  # 1 / z
        for start in range(0, len(counts), _BATCH):
            batch = slice(start, start + _BATCH)
            z = np.where(counts[batch], counts[batch] * unit, np.float32("nan"))
            points = self.rays[:, batch] * z + self.origin
            u, v = np.rint(self.camera.project(points.T)).T
            seen = (u >= 0) & (u < width) & (v >= 0) & (v < height)
            np.maximum.at(nearness, (v * width + u)[seen].astype(np.intp), 1 / points[2][seen])
        # Where colour pixels are the finer, cracks open and show nothing, or what lies behind.
        image = nearness.reshape(height, width)
        closed = cv2.morphologyEx(image, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        np.copyto(image, closed, where=closed > _STEP * image)
        return 1 / np.where(image > 0, image, np.float32("nan"))


def _context() -> rs.context:
    """The SDK, with no search of the network and no consent to upload its usage statistics."""
    os.environ["RS2_RUM_CLOUD_ENABLED"] = "0"
    return rs.context('{"dds": {"enabled": false}}')


def _exposure_time(color: rs.frame) -> float:
    """The middle of the exposure in seconds. A frame's own timestamp marks its readout."""
    keys = rs.frame_metadata_value.frame_timestamp, rs.frame_metadata_value.sensor_timestamp
    if not all(map(color.supports_frame_metadata, keys)):
        return color.timestamp / 1000
    readout_us, exposure_us = map(color.get_frame_metadata, keys)
    return color.timestamp / 1000 - (readout_us - exposure_us) / 1e6


def _quietly_stop(sensor: rs.sensor) -> None:
    """A sensor objects if it is unplugged, or has not started; either way it is not streaming."""
    for step in (sensor.stop, sensor.close):
        with suppress(RuntimeError):
            step()


class RealSenseSource:
    """Streams while it is entered. To reconnect, make a new source.

    A camera's faults raise `Refusal`, and a recording's `BadInput`.

    Args:
        recording: A file from the SDK's recorder. Its frames come once, as fast as they are taken,
            in the size and with the stamps that were recorded. By default the camera is live.
        serial: Chooses among several cameras.
        width: Of both streams, in pixels.
        height: Likewise.
        fps: Frames a second.
        timeout: Seconds to wait for each frame.
        device: An SDK device to use, in place of looking for one on USB.
    """

    def __init__(
        self,
        recording: Path | None = None,
        *,
        serial: str | None = None,
        width: int = 848,
        height: int = 480,
        fps: int = 30,
        timeout: float = 5.0,
        device: rs.device | None = None,
    ) -> None:
        self._recording, self._serial, self._device = recording, serial, device
        self._mode, self._timeout = (width, height, fps), timeout

    def __enter__(self) -> Self:
        with self._blaming(), ExitStack() as stack:
            self._active = self._load(self._recording) if self._recording else self._find()
            color_sensor, color = self._stream(rs.stream.color, list(_RGB_CHANNELS))
            depth_sensor, depth = self._stream(rs.stream.depth, [rs.format.z16])
            self._alignment = _Alignment.between(color, depth)
            self._channels = _RGB_CHANNELS[color.format()]
            # Unlike rs.pipeline, a syncer never fills in a missing frame with the one before it.
            self._syncer = rs.syncer(_READ_AHEAD if self._recording else 1)
            self._latest_ms = [-np.inf, -np.inf]
            for sensor, profile in ((color_sensor, color), (depth_sensor, depth)):
                if not self._recording and sensor.supports(rs.option.global_time_enabled):
                    sensor.set_option(rs.option.global_time_enabled, 1)
                sensor.open(profile)
                stack.callback(_quietly_stop, sensor)
                sensor.start(self._syncer)
            if self._recording:
                self._active.resume()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: object) -> None:
        # A recording cannot stop while it waits to hand over a frame, so go on taking them.
        with ThreadPoolExecutor() as pool:
            closing = pool.submit(self._stack.close)
            while not closing.done():
                self._syncer.try_wait_for_frames(_POLL_MS)
        closing.result()

    def frames(self) -> Iterator[Frame]:
        """Each new frame, once. A reader slower than a live camera gets the newest."""
        with self._blaming():
            while pair := self._next_pair():
                color, depth = pair
                rgb = np.take(np.asarray(color.get_data()), self._channels, axis=2)
                aligned = self._alignment.apply(depth)
                yield Frame(_exposure_time(color), rgb, aligned, self._alignment.camera)

    def _next_pair(self) -> tuple[rs.video_frame, rs.depth_frame] | None:
        """Colour and depth of one new exposure, or None at the end of a recording."""
        deadline, cause = time.monotonic() + self._timeout, "it has stalled"
        while time.monotonic() < deadline:
            ended = self._recording and self._active.current_status() == rs.playback_status.stopped
            arrived, frames = self._syncer.try_wait_for_frames(_POLL_MS)
            if not arrived:
                if not self._active.is_connected():
                    raise RuntimeError("it was unplugged")
                if not ended:
                    continue
                if self._latest_ms[0] == -np.inf:
                    raise RuntimeError("it holds no colour frame with a depth frame to match")
                return None
            color, depth = frames.get_color_frame(), frames.get_depth_frame()
            stamps_ms = [image.timestamp if image else -np.inf for image in (color, depth)]
            if not np.greater(stamps_ms, self._latest_ms).all():
                cause = "colour or depth is missing or repeated"
            elif not self._recording and (
                color.frame_timestamp_domain == rs.timestamp_domain.hardware_clock
            ):
                cause = "its clock is not tied to the host's"
            else:
                self._latest_ms = stamps_ms
                return color, depth
        raise RuntimeError(f"no new frame in {self._timeout:g} s: {cause}")

    @staticmethod
    def _load(recording: Path) -> rs.playback:
        recording.open("rb").close()  # for a plainer error than the SDK's
        playback = _context().load_device(str(recording))
        playback.set_real_time(False)
        playback.pause()  # or the first stream would run ahead while the second is opened
        return playback

    def _find(self) -> rs.device:
        devices = [self._device] if self._device else _context().query_devices()
        found = {device.get_info(rs.camera_info.serial_number): device for device in devices}
        chosen = [device for serial, device in found.items() if self._serial in (None, serial)]
        if len(chosen) != 1:
            wanted = f"serial number {self._serial}" if self._serial else "exactly one camera"
            raise RuntimeError(f"expected {wanted} on USB, but found {', '.join(found) or 'none'}")
        return chosen[0]

    def _stream(
        self, kind: rs.stream, formats: list[rs.format]
    ) -> tuple[rs.sensor, rs.stream_profile]:
        """The sensor and profile for one kind of stream, in the earliest format that it has."""
        offers = [
            (sensor, profile.as_video_stream_profile())
            for sensor in self._active.query_sensors()
            for profile in sensor.get_stream_profiles()
            if profile.stream_type() == kind and profile.format() in formats
        ]
        if not self._recording:
            offers = [(s, p) for s, p in offers if (p.width(), p.height(), p.fps()) == self._mode]
        if not offers:
            mode = "" if self._recording else " at {}x{} and {} Hz; USB 2 has few modes"
            names = " or ".join(layout.name for layout in formats)
            raise ValueError(f"it has no {kind.name} stream in {names}{mode.format(*self._mode)}")
        return min(offers, key=lambda offer: formats.index(offer[1].format()))

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        """The SDK raises `RuntimeError` for everything; say whose fault it is."""
        if self._recording:
            with reading(self._recording, RuntimeError):
                yield
            return
        try:
            yield
        except (RuntimeError, ValueError) as error:
            raise Refusal(f"RealSense camera: {error}") from error
