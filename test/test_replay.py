"""``weld replay`` on the demo's bags, and on what other recorders would have made of them."""

import tracemalloc
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from bag_files import humble, jazzy
from scipy.spatial import cKDTree

from weld_cell.bag import write_bag
from weld_cell.record import Record
from weld_cell.replay.passes import RecordedLaser, scanned_part
from weld_cell.replay.tracks import Track
from weld_cell.replay.transforms import Sample
from weld_core import messages
from weld_core.bags import Bag, open_bag
from weld_core.curves import nearest
from weld_core.decoding import color_from_image, depth_from_image, stamp_of
from weld_core.geometry import pose
from weld_core.messages import message
from weld_core.program import Program
from weld_core.seam import Seam

COLOR, INFO = "/camera/camera/color/image_raw", "/camera/camera/color/camera_info"
DEPTH, PROFILE = "/camera/camera/aligned_depth_to_color/image_raw", "/gocator/profile"
POSES = ("/joint_states", "/tf", "/tf_static")


@pytest.fixture(scope="session")
def demo(readme_demo, simulated):
    """Gives a job's seam as it was recorded, and its bag's entries without ``/weld/*``."""

    @cache
    def run(part=None):
        path = write_bag(*simulated(part)) if part else Path(readme_demo["bag"])
        with open_bag(path) as bag:
            topics = [topic for topic in bag.reader.topics if not topic.startswith("/weld/")]
            return Record.load(path.parent).seams[0], list(bag.read(*topics))

    return run


@pytest.fixture
def replay(weld, tmp_path_factory):
    def run(entries, *options, write=jazzy):
        status, lines, err = weld(
            "replay", write(tmp_path_factory.mktemp("in") / "bag", entries), *options
        )
        return status, lines[0] if lines else None, err

    return run


@pytest.fixture(scope="session")
def glance(demo):
    """The first view alone: one frame, and the few poses around it."""
    _, entries = demo()
    return [entry for entry in entries if entry.received < entries[0].received + 0.06]


def without(entries, *topics):
    return [entry for entry in entries if entry[0] not in topics]


def first(entries, topic):
    return next(entry for entry in entries if entry[0] == topic)


def static(parent, child, matrix, received):
    transforms = messages.transforms([0], parent, [child], matrix[None])
    return "/tf_static", received, message("tf2_msgs/TFMessage", transforms)


def restamped(entry, stamp):
    topic, _, old = entry
    return topic, stamp, replace(old, header=messages.header(stamp, old.header.frame_id))


def cell_file(cell, folder, **calibration):
    settings = cell.settings.model_dump(mode="json")
    settings["calibration"] |= calibration
    (folder / "cell.yaml").write_text(yaml.dump(settings))
    return folder / "cell.yaml"


def miss(seam, recorded):
    """The greatest distance from the demo's camera path."""
    points = np.array(seam["points_m"])
    return np.linalg.norm(points - nearest(np.array(recorded.camera_m), points)[1], axis=1).max()


def assert_corrected_as(seam, recorded):
    path, expected = np.array(seam["corrected_m"]), np.array(recorded.corrected_m)
    assert miss(seam, recorded) < 0.005e-3
    assert np.array(seam["scans_s"]) == pytest.approx(np.array(recorded.scans_s), abs=0.1)
    assert len(path) == pytest.approx(len(expected), abs=2)
    offsets = np.array(recorded.offsets_m)[cKDTree(expected).query(path)[1]]
    # Where a loop's passes overlap and disagree, it matters where the loop starts.
    worst = 0.15e-3 if seam["closed"] else 0.03e-3
    for errors in (path - nearest(expected, path, extend=True)[1], seam["offsets_m"] - offsets):
        assert np.abs(errors).mean() < 0.01e-3
        assert np.abs(errors).max() < worst


@pytest.mark.parametrize("part", ["l_butt", "round_butt"])
def test_the_demos_bag_gives_the_demos_seam_and_offsets(part, demo, replay):
    recorded, entries = demo(part)
    status, line, _ = replay(entries)
    (seam,) = line["seams"]
    assert (status, seam["kind"], seam["closed"]) == (0, "butt", part == "round_butt")
    assert_corrected_as(seam, recorded)


def test_a_second_run_is_identical(demo, weld, tmp_path):
    recorded, entries = demo()
    jazzy(tmp_path / "bag", entries)
    lines = [weld("replay", "bag")[1][0] for _ in range(2)]
    reports = [Path(line.pop("report")) for line in lines]
    assert_corrected_as(lines[0]["seams"][0], recorded)
    assert lines[0]["calibration"] == {"camera": "bag", "laser": "bag", "tcp": "bag"}
    assert lines[0] == lines[1]
    assert reports[0].read_bytes() == reports[1].read_bytes()
    assert reports[0].read_text("utf-8").count("<svg") == 3
    assert Record.load(reports[0].parent).seams[0].offsets_m == lines[0]["seams"][0]["offsets_m"]


def test_sensors_that_run_all_the_time_add_nothing_false(demo, replay, cell, tmp_path):
    """On a late recorder's own clock, and with a wrong wire tip that hides the weld."""
    recorded, entries = demo()
    (start, stop), end = recorded.scans_s[0], entries[-1].received
    joint = min(
        (entry for entry in entries if entry.topic == PROFILE),
        key=lambda entry: abs(entry.received - (start + stop) / 2),
    )
    times = [t for t in np.arange(entries[0].received, end, 0.02) if not start - 0.1 < t < stop]
    extra = [restamped(joint, t) for t in times]
    extra += [
        restamped(first(entries, topic), t) for topic in (COLOR, DEPTH) for t in (start, stop, end)
    ]
    late = [(topic, t + 5000 + 0.3 * (topic not in POSES), m) for topic, t, m in entries + extra]
    tcp = {"xyz_m": [0, 0, 0.1], "rpy_deg": [0, 0, 0]}
    options = "--cell", cell_file(cell, tmp_path, tcp=tcp)
    _, line, _ = replay(late, *options, write=lambda *both: humble(*both, files=3))
    assert (line["topics"]["pose"], line["calibration"]["laser"]) == ("/joint_states", "cell")
    assert_corrected_as(line["seams"][0], recorded)


def test_a_program_says_how_many_views_to_take(demo, replay, cell, tmp_path):
    recorded, entries = demo()
    Program(format=1, views_deg=cell.settings.views_deg[:2]).save(tmp_path / "views.json")
    survey = [entry for entry in entries if entry.received < recorded.scans_s[0][0] - 1]
    _, line, _ = replay(survey, "--program", "views.json")
    events = [event for _, event in Record.load(Path(line["report"]).parent).events]
    assert [event for event in events if "took view" in event] == ["took view 1", "took view 2"]


def test_a_weld_is_not_taken_for_a_scan(demo, replay):
    recorded, entries = demo()
    start, stop = recorded.scans_s[0]
    status, line, _ = replay([entry for entry in entries if not start - 1 < entry[1] < stop + 1])
    assert (status, line["seams"][0]["status"]) == (0, "found")
    assert "corrected_m" not in line["seams"][0]


def test_a_seam_that_was_welded_in_pieces_is_replayed_in_them(cell):
    seam = Seam(np.linspace((0, 0, 0), (0.3, 0, 0), 301), np.tile((0, 0, 1), (301, 1)), "butt")
    tip, places = np.array([-0.1, 0, 0]), []
    for first, last in ((0, 0.15), (0.145, 0.3)):
        scan = np.linspace((first, 0, 0), (last, 0, 0), 200)
        for path in scan + (0, 0.006, 0), scan - tip, scan + (0, 0.006, 0):  # scan, weld, inspect
            places += [path[0] + (0, 0, 0.08), *path, path[-1] + (0, 0, 0.08)]
    samples = [Sample(n, n, pose(place)) for n, place in enumerate(places)]
    track = Track("", "bag", lambda bag: iter(samples), np.eye(4))
    laser = RecordedLaser(Bag(None), "", track, 0, tip, cell.settings.laser)
    (visits,) = laser.passes(0, [[seam]])
    ends = [scanned_part(seam, scans).points[[0, -1], 0] for scans in visits]
    assert np.allclose(ends, [(0, 0.15), (0.145, 0.3)], atol=0.002)


def test_a_window_still_has_the_static_transforms(demo, replay):
    """Field fault 14."""
    recorded, entries = demo()
    early = first(entries, "/tf_static")._replace(received=entries[0].received - 60)
    entries = [early, *without(entries, "/tf_static", "/joint_states")]
    end = recorded.scans_s[0][0] - early.received
    status, line, _ = replay(entries, "--start", 59, "--end", end)
    assert (status, line["seams"][0]["status"]) == (0, "found")
    assert miss(line["seams"][0], recorded) < 0.005e-3


def test_a_laser_with_no_transform_is_named_and_the_seams_stand(glance, demo, replay):
    topic, _, cloud = first(demo()[1], PROFILE)
    stray = topic, glance[-1].received, replace(cloud, header=messages.header(0, "gocator"))
    status, line, err = replay([*without(glance, "/joint_states"), stray])
    assert (status, len(line["seams"])) == (1, 1)
    assert "from base_link to gocator" in err


def compressed(entry, name, pixels, head=b""):
    data = np.frombuffer(head + cv2.imencode(".png", pixels)[1].tobytes(), np.uint8)
    image = message("sensor_msgs/CompressedImage", entry.message.header, name, data)
    return entry.topic + "/packed", entry.received, image


def other_names_and_encodings(glance, cell):
    """With an infrared image, unaligned depth and the camera's own cloud as decoys."""
    (_, t, color), (_, _, depth) = first(glance, COLOR), first(glance, DEPTH)
    rgb, elsewhere = color_from_image(color), messages.header(t, "imager")
    return [
        *(entry for entry in glance if entry.topic in POSES),
        ("/a/1", t, messages.image(t, rgb[..., ::-1], "bgr8")),
        ("/b/1", t, messages.image(t + 0.003, depth_from_image(depth), "32FC1")),
        ("/a/2", t, first(glance, INFO).message),
        ("/c/1", t, replace(messages.image(t, rgb[..., 0], "mono8"), header=elsewhere)),
        ("/d/1", t, replace(depth, header=elsewhere)),
        ("/d/2", t, replace(first(glance, INFO).message, header=elsewhere)),
        ("/d/3", t, messages.point_cloud(t, "imager", ("x", "y", "z"), np.eye(3))),
    ]


def compressed_with_joint_states_alone(glance, cell):
    color, depth = first(glance, COLOR), first(glance, DEPTH)
    bgr = color_from_image(color.message)[..., ::-1]
    counts = depth.message.data.view("<u2").reshape(bgr.shape[:2])
    return [
        *without(glance, COLOR, DEPTH, "/tf", "/tf_static"),
        compressed(color, "rgb8; png compressed bgr8", bgr),
        compressed(depth, "16UC1; compressedDepth png", counts, bytes(12)),
        ("/joint_states", glance[0].received - 0.01, messages.joint_state(0, ["a"], np.ones(1))),
    ]


def camera_on_a_stand(glance, cell):
    """The robot and the camera both hang on a third frame."""
    t, world_from_base = glance[0].received, pose((1, 2, 3), (0.1, 0.2, 0.3))
    world_from_camera = world_from_base @ cell.robot.base_from("camera", cell.home)
    return [
        *without(glance, *POSES),
        static("world", "base_link", world_from_base, t),
        static("world", messages.CAMERA_FRAME, world_from_camera, t),
    ]


def one_joint_state_and_static_mounts(glance, cell):
    return [*without(glance, "/tf", "/joint_states"), first(glance, "/joint_states")]


def test_any_names_encodings_and_source_of_poses_give_the_same_seam(glance, demo, cell, replay):
    (expected,) = replay(glance)[1]["seams"]
    assert miss(expected, demo()[0]) < 0.003
    for variant, origin in (
        (other_names_and_encodings, "bag"),
        (compressed_with_joint_states_alone, "drawing"),
        (camera_on_a_stand, "bag"),
        (one_joint_state_and_static_mounts, "bag"),
    ):
        status, line, _ = replay(variant(glance, cell))
        assert (status, line["calibration"]) == (0, {"camera": origin})
        points = np.array(line["seams"][0]["points_m"])
        assert points == pytest.approx(np.array(expected["points_m"]), abs=5e-6)


def changed(entries, topic, **changes):
    return [(name, t, replace(m, **changes) if name == topic else m) for name, t, m in entries]


def with_second_camera(entries):
    return [*entries, ("/overview", *first(entries, COLOR)[1:])]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda e: without(e, COLOR), "no topic of colour images"),
        (lambda e: without(e, DEPTH), "no topic of depth images"),
        (lambda e: [each for each in e if "info" not in each[0]], "no topic of CameraInfo"),
        (lambda e: without(e, "/joint_states", "/tf_static"), "base_link to camera_color_optical"),
        (lambda e: without(e, "/joint_states", "/tf"), "from base_link to tool0 to camera_color"),
        (lambda e: changed(without(e, "/tf"), "/joint_states", name=["elbow"]), "for joint_1, "),
        (lambda e: changed(e, DEPTH, header=messages.header(0, "imager")), "aligned to colour"),
        (lambda e: [*without(e, DEPTH), restamped(first(e, DEPTH), 5)], "stamps must agree"),
        (lambda e: changed(e, INFO, width=1280, height=720), "is for 1280x720"),
        (with_second_camera, f"--color-topic: {COLOR}, /overview"),
    ],
)
def test_what_is_missing_or_doubtful_is_named(spoil, cause, glance, replay):
    status, line, err = replay(spoil(glance))
    assert (status, line) == (2, None)
    assert cause in err


def test_a_named_topic_settles_the_doubt_and_no_depth_is_refused(glance, replay):
    blind = changed(glance, DEPTH, data=0 * first(glance, DEPTH).message.data)
    status, line, err = replay(with_second_camera(blind), "--color-topic", "/overview")
    assert (status, line["topics"]["color"], line["seams"]) == (1, "/overview", [])
    assert "no depth" in err
    assert "no depth" in Path(line["report"]).read_text("utf-8")


def test_a_truncated_bag_or_an_empty_window_exits_with_2(glance, weld, tmp_path):
    """Field fault 15."""
    file = jazzy(tmp_path / "bag", glance) / "bag.mcap"
    seconds = glance[-1].received - glance[0].received
    assert weld("replay", "bag", "--start", 9)[::2] == (
        2,
        f"weld: bag: nothing lies between 9 and inf s of its {seconds:.1f} s\n",
    )
    file.write_bytes(file.read_bytes()[:-1000])
    status, lines, err = weld("replay", "bag")
    assert (status, lines) == (2, [])
    assert "truncated" in err


def test_a_bag_ten_times_as_long_takes_no_more_memory(glance, weld, tmp_path):
    def peak(seconds):
        start = stamp_of(first(glance, COLOR).message)
        states = start + np.arange(0, seconds, 0.05)
        entries = [restamped(first(glance, "/joint_states"), t) for t in states]
        for topic in (COLOR, DEPTH, INFO):
            entries += [restamped(first(glance, topic), t) for t in states[::20]]
        jazzy(tmp_path / f"{seconds}", entries)
        tracemalloc.start()
        status, (line,), _ = weld("replay", seconds)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert (status, len(line["seams"])) == (0, 1)
        return most

    assert peak(40) < peak(4) + 1e6
