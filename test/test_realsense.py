from contextlib import contextmanager

import numpy as np
import pytest
from software_camera import (
    COEFFICIENTS,
    COLOR_FROM_DEPTH,
    EPOCH,
    FPS,
    RGB,
    SERIAL,
    SoftwareCamera,
    intrinsics,
    rs,
)

from weld_core.camera import CameraModel
from weld_core.decoding import camera_from_info
from weld_core.errors import BadInput, Refusal
from weld_core.messages import camera_info
from weld_perception.realsense import RealSenseSource, camera_from_intrinsics

FULL_SIZE = (848, 480)


@contextmanager
def streaming(camera):
    """The frames of a live camera, once the SDK has seen that it has two streams to pair."""
    with RealSenseSource(device=camera, **camera.mode, timeout=0.2) as source:
        camera.expose(0)
        yield source.frames()


def number_of(frame):
    """Which exposure a frame is, provided that its stamp and its depth agree."""
    number = round((frame.stamp - EPOCH) * FPS)
    assert frame.stamp == pytest.approx(EPOCH + number / FPS, rel=0, abs=1e-6)
    assert frame.depth[30, 53] == pytest.approx(0.5 + number / 100, abs=0.003)
    return number


@pytest.mark.parametrize(
    "model", [rs.distortion.inverse_brown_conrady, rs.distortion.brown_conrady]
)
def test_sdk_and_ros_give_the_same_points_near_the_corners(model):
    lens = intrinsics(FULL_SIZE, model=model)
    # realsense-ros copies the coefficients as they are, and calls either model plumb_bob.
    copied = CameraModel(*FULL_SIZE, lens.fx, lens.fy, lens.ppx, lens.ppy, tuple(lens.coeffs))
    from_ros = camera_from_info(camera_info(0.0, copied))
    inverted = CameraModel(**vars(copied) | {"distortion": tuple(-k for k in COEFFICIENTS)})
    pixels = np.array([(u, v) for u in (0, 60, 787, 847) for v in (0, 40, 439, 479)], float)
    truth = np.array([rs.rs2_deproject_pixel_to_point(lens, pixel, 0.5) for pixel in pixels])

    def errors(camera):
        return np.linalg.norm(0.5 * camera.rays(pixels) - truth, axis=1)

    assert errors(camera_from_intrinsics(lens)).max() < 5e-5
    assert errors(from_ros).max() < 5e-5
    assert errors(inverted).min() > 0.005


@pytest.mark.parametrize(
    ("lens", "cause"),
    [
        (intrinsics(FULL_SIZE, model=rs.distortion.kannala_brandt4), "kannala_brandt4"),
        (intrinsics(FULL_SIZE, focal=0), "calibrate"),
    ],
)
def test_an_unusable_lens_is_named(lens, cause):
    with pytest.raises(ValueError, match=cause):
        camera_from_intrinsics(lens)


def test_depth_lands_on_the_colour_pixel_that_sees_the_same_point():
    camera = SoftwareCamera(FULL_SIZE)
    lens, normal = camera.depth_lens, np.array([0.4, 0.2, 1])  # of the plane normal . p = 0.5
    v, u = np.indices(FULL_SIZE[::-1])
    rays = np.dstack([(u - lens.ppx) / lens.fx, (v - lens.ppy) / lens.fy, np.ones(u.shape)])
    with streaming(camera) as frames:
        camera.expose(1, depth=0.5 / (rays @ normal))
        frame = next(frames)

    depth_from_color = np.eye(4)
    depth_from_color[:3, :3] = np.reshape(COLOR_FROM_DEPTH.rotation, (3, 3))
    depth_from_color[:3, 3] = -depth_from_color[:3, :3] @ COLOR_FROM_DEPTH.translation
    off_plane = (frame.points(depth_from_color) @ normal - 0.5) / np.linalg.norm(normal)
    assert frame.depth.dtype == np.float32
    assert np.isfinite(frame.depth[20:-20, 20:760]).all()
    assert np.nanmax(np.abs(off_plane[5:-5, 5:-5])) < 0.0015
    assert np.nanmean(np.abs(off_plane)) < 0.0002


def test_a_near_object_hides_the_wall_and_holes_stay_holes():
    camera, depth = SoftwareCamera(), np.full((60, 106), 1.0)
    depth[:, 50:80], depth[20:40, 10:30] = 0.35, 0
    with streaming(camera) as frames:
        camera.expose(1, depth=depth)
        aligned = next(frames).depth
    assert aligned[5:-5, 41:70] == pytest.approx(0.35, abs=0.01)
    assert np.isnan(aligned[22:38, 6:22]).all()
    assert np.isnan(aligned[5:-5, 73:75]).all()  # wall that only the colour camera sees


def test_the_stamp_is_the_middle_of_the_exposure():
    camera = SoftwareCamera()
    sensor, _ = camera.streams["color"]
    sensor.set_metadata(rs.frame_metadata_value.frame_timestamp, 5_000_000)
    sensor.set_metadata(rs.frame_metadata_value.sensor_timestamp, 4_992_000)
    with streaming(camera) as frames:
        camera.expose(1)
        assert next(frames).stamp - EPOCH == pytest.approx(1 / FPS - 0.008, abs=1e-6)


def test_a_slow_reader_gets_the_newest_frame_and_may_keep_them_all():
    camera, kept = SoftwareCamera(), []
    with streaming(camera) as frames:
        for number in range(1, 61):
            camera.expose(number)
            if number % 2 == 0:
                kept.append(next(frames))
    assert [round((frame.stamp - EPOCH) * FPS) for frame in kept] == list(range(2, 61, 2))
    assert all((frame.color == RGB).all() for frame in kept)


FAULTS = {
    "silent": ("it has stalled", lambda camera: None),
    "stuck": ("missing or repeated", lambda camera: [camera.expose(n) for n in (0, 1)]),
    "no depth": (
        "missing or repeated",
        lambda camera: [camera.expose(n, only="color") for n in range(2, 20)],
    ),
    "own clock": (
        "not tied to the host",
        lambda camera: camera.expose(2, domain=rs.timestamp_domain.hardware_clock),
    ),
    "unplugged": ("unplugged", lambda camera: setattr(camera, "is_connected", lambda: False)),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_failing_camera_is_refused_and_no_frame_comes_twice(name):
    camera, (cause, fail) = SoftwareCamera(), FAULTS[name]
    with streaming(camera) as frames:
        camera.expose(1)
        assert number_of(next(frames)) == 1
        fail(camera)
        with pytest.raises(Refusal, match=cause):
            next(frames)


def test_a_busy_camera_is_refused_and_a_released_one_opens_again():
    camera = SoftwareCamera()
    for number in (1, 2):
        with streaming(camera) as frames:
            with pytest.raises(Refusal, match="streaming"), streaming(camera):
                pass
            camera.expose(number)
            assert number_of(next(frames)) == number


def test_a_missing_camera_or_mode_is_named():
    with pytest.raises(Refusal, match="serial number absent"), RealSenseSource(serial="absent"):
        pass
    camera = SoftwareCamera()
    with pytest.raises(Refusal, match=SERIAL), RealSenseSource(serial="1", device=camera):
        pass
    with pytest.raises(Refusal, match="848x480 and 30 Hz"), RealSenseSource(device=camera):
        pass


@pytest.mark.parametrize("layout", [rs.format.rgb8, rs.format.bgr8])
def test_a_recording_plays_once_in_order_as_rgb(layout, tmp_path):
    camera = SoftwareCamera(layout=layout)
    with RealSenseSource(camera.record(tmp_path / "wall ü.db3", 8)) as source:
        frames = list(source.frames())
    # The SDK pairs frames only once it has seen both streams.
    assert [number_of(frame) for frame in frames] == list(range(1, 8))
    assert all((frame.color == RGB).all() for frame in frames)
    assert frames[0].camera == camera_from_intrinsics(camera.color_lens)


def test_a_recording_can_be_left_early(tmp_path):
    with RealSenseSource(SoftwareCamera(FULL_SIZE).record(tmp_path / "wall.db3", 24)) as source:
        assert next(source.frames()).depth.shape == FULL_SIZE[::-1]


BAD_RECORDINGS = {
    "missing": lambda path: None,
    "empty": lambda path: path.write_bytes(b""),
    "text": lambda path: path.write_text("no recording" * 100),
    "cut short": lambda path: path.write_bytes(
        SoftwareCamera().record(path, 12).read_bytes()[: path.stat().st_size // 2]
    ),
    "no colour": lambda path: SoftwareCamera().record(path, 3, only="depth"),
    "no pair": lambda path: SoftwareCamera().record(path, 1),
}


@pytest.mark.parametrize("name", BAD_RECORDINGS)
def test_a_bad_recording_is_bad_input(name, tmp_path):
    BAD_RECORDINGS[name](path := tmp_path / "bad.db3")
    with pytest.raises(BadInput, match=r"bad\.db3"), RealSenseSource(path) as source:
        list(source.frames())


def test_consent_to_upload_statistics_is_withheld(monkeypatch):
    monkeypatch.setenv("RS2_RUM_CLOUD_ENABLED", "1")
    with pytest.raises(Refusal), RealSenseSource(serial="absent"):
        pass
    assert not rs.rum.is_cloud_enabled()
