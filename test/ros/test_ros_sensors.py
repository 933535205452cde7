"""Drivers and perception nodes, with the test as the device."""

import time
from dataclasses import replace

import numpy as np
import pytest

from weld_cell.bag import write_bag
from weld_cell.demo import Scenario, simulate
from weld_core import messages, topics
from weld_core.cell import Cell
from weld_core.curves import nearest, resample
from weld_core.decoding import profile_from_cloud, stamp_of
from weld_core.errors import Refusal
from weld_core.profile import Profile
from weld_core.ros.frames import CAMERA_TOPICS, frame_of, subscribe_paired
from weld_perception.segmenter import Segmenter
from weld_planning.markers import LINE_LIFT
from weld_planning.node import Planning
from weld_sim.ros.sensors import gocator_for
from weld_sim.world import World


@pytest.fixture(scope="module")
def world(cell):
    return World(cell, "straight_butt", 0, ideal_arm=True)


@pytest.fixture(scope="module")
def frame(world):
    return world.frame()


class Camera:
    """Publishes the camera's topics, and leaves out any that it is told to."""

    def __init__(self, graph, frame, reliable=True):
        self._frame = frame
        self._publishers = {
            topic: graph.probe.publisher(replace(topic, reliable=reliable))
            for topic in CAMERA_TOPICS
        }
        graph.until(lambda: all(each.heard for each in self._publishers.values()))

    def expose(self, drop=None, **changes):
        frame = replace(self._frame, stamp=time.time(), **changes)
        content = messages.frame_messages(frame)
        for topic in self._publishers.keys() - {drop}:
            self._publishers[topic](content[topic])
        time.sleep(1 / 30)
        return stamp_of(content[topics.COLOR])


@pytest.mark.parametrize("reliable", [True, False])
def test_frames_pair_by_stamp_and_losses_are_reported(graph, frame, reliable):
    graph.start("segmentation")
    masks, camera = graph.listen(topics.MASK), Camera(graph, frame, reliable)
    graph.until(lambda: camera.expose() and masks)
    before = [graph.health(f"segmentation: {t.name}") for t in CAMERA_TOPICS[:1]]
    drops = [topics.COLOR, None, topics.DEPTH, topics.DEPTH, None] * 4
    stamps = {camera.expose(drop): drop for drop in drops}
    graph.until(lambda: stamp_of(masks[-1]) == max(stamps))  # the newest frame is never skipped
    assert {stamps.get(stamp_of(mask)) for mask in masks} == {None}
    assert graph.health(f"segmentation: {topics.DEPTH.name}", 2, "silent")["lost"] >= 8
    assert graph.health(f"segmentation: {topics.COLOR.name}", 2)["lost"] >= before[0]["lost"] + 4

    camera.expose(depth=frame.depth[::2, ::2])
    graph.health("segmentation: masks", 2, "align depth to colour")


def test_the_planning_node_shows_the_seam_by_itself(graph, world, frame, cell):
    graph.start("segmentation")
    graph.start("planning")
    seams, camera = graph.listen(topics.SEAMS), Camera(graph, frame)
    joint_states = graph.probe.publisher(topics.JOINT_STATES)
    state = cell.robot.joint_names, cell.home
    graph.probe.ros.create_timer(
        0.01, lambda: joint_states(messages.joint_state(time.time(), *state))
    )
    graph.until(lambda: camera.expose() and seams)
    markers = {marker.ns: marker for marker in seams[-1].markers}
    line = np.array([(p.x, p.y, p.z) for p in markers["seam"].points]) - (0, 0, LINE_LIFT)
    _, feet = nearest(resample(world.part.seam, 0.001), line)
    assert np.median(np.linalg.norm(line - feet, axis=1)) < 0.002
    ends = [markers[name].pose.position for name in ("start", "end")]
    assert [(p.x, p.y, p.z) for p in ends] == pytest.approx(line[[0, -1]], abs=5e-4)


def test_a_camera_that_stalls_times_out_and_no_frame_is_used_twice(graph, frame, cell):
    graph.start("segmentation")
    graph.health(f"segmentation: {topics.COLOR.name}", 2, "nothing has come")
    planning, camera = Planning(graph.probe, cell), Camera(graph, frame)
    masks = graph.listen(topics.MASK)
    graph.until(lambda: camera.expose() and masks)
    stamp = camera.expose()
    assert planning.look(stamp)[0].stamp == stamp
    with pytest.raises(Refusal, match=r"within 2\.5 s; check the camera"):
        planning.look(0, timeout=2.5)


@pytest.mark.parametrize("protocol", ["classic", "gopxl"])
def test_the_gocator_node_maps_time_reconnects_and_stops_the_laser(graph, protocol):
    path, clouds = graph.write_cell("laser.yaml", protocol), graph.listen(topics.PROFILES)
    x = np.linspace(-0.01, 0.01, 4192)
    z = np.where(np.abs(x) < 0.001, np.nan, x / 4)
    graph.start("gocator", cell=path)
    for epoch in (5000.0, 3.0):  # the sensor restarts, and so does its clock
        graph.health("gocator: sensor", 2, "Gocator at 127.0.0.1")
        with gocator_for(Cell.load(path)) as sensor:
            graph.until(lambda: sensor.running)
            start, sent = time.time(), []
            clouds.clear()
            for number in range(200):
                sent.append(time.time())
                if number % 10 == 5:
                    time.sleep(0.03)  # late arrivals must not move the stamps
                sensor.send(Profile(epoch + sent[-1] - start, x, z))
                time.sleep(0.001)
            graph.until(lambda: len(clouds) == 200, 5)
            profiles = [*map(profile_from_cloud, clouds)]
            assert [p.stamp for p in profiles[100:]] == pytest.approx(sent[100:], abs=0.005, rel=0)
            assert profiles[0].z == pytest.approx(z, abs=1e-6, nan_ok=True)
            if epoch == 3:
                assert (graph.end("gocator"), sensor.running) == (0, False)


def test_the_realsense_node_plays_a_recording_and_reports_a_missing_camera(graph):
    from software_camera import RGB, SoftwareCamera

    frames = []
    subscribe_paired(graph.probe, lambda paired: frames.append(frame_of(paired)))
    recording = SoftwareCamera().record(graph.folder / "wall.db3", 60)
    assert graph.start("realsense", recording=recording).wait(90) == 0
    assert all((frame.color == RGB).all() and frame.depth[30, 53] > 0.49 for frame in frames)
    assert len(frames) > 10
    graph.start("realsense", serial="absent")
    graph.health("realsense: camera", 2, "absent")


@pytest.mark.parametrize(
    ("node", "parameters", "cause"),
    [
        ("gocator", {"cell": ""}, "gocator entry is null"),
        ("tracking", {"cell": "nowhere.yaml"}, "nowhere.yaml"),
        ("sim", {"seed": "three"}, "seed"),
        ("player", {"bag": "nowhere"}, "nowhere"),
    ],
)
def test_a_node_with_bad_input_exits_with_the_cause(graph, capfd, node, parameters, cause):
    assert graph.start(node, **parameters).wait(90) == 2
    error = capfd.readouterr().err
    assert cause in error
    assert "Traceback" not in error


def test_a_played_bag_gives_seams_and_offsets(graph, tmp_path):
    run = simulate(Scenario("v_groove", 2), Segmenter(), tmp_path)
    seams, offsets = graph.listen(topics.SEAMS), graph.listen(topics.OFFSET)
    for name in ("segmentation", "planning", "tracking"):
        graph.start(name)
    graph.health("tracking: /gocator/profile", 2)
    graph.start("player", bag=write_bag(run, tmp_path), rate=2.0)
    graph.until(lambda: seams and len(offsets) > 20)
    assert any(marker.text.startswith("1: ") for marker in seams[0].markers)
    left, _ = np.abs(run.record.seams[0].offsets_m).max(axis=0)
    assert np.median([abs(offset.point.x) for offset in offsets]) <= left
