"""A whole job over DDS. The tests share one cell, which comes up node by node."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from weld_cell.demo import Scenario, simulate
from weld_cell.record import Record
from weld_core import topics
from weld_core.cell import DEFAULT_CELL
from weld_core.curves import nearest, resample
from weld_core.decoding import columns_from_cloud
from weld_core.errors import Refusal
from weld_core.program import Program, add_view
from weld_core.ros.console import Console
from weld_core.ros.joints import JointRecorder
from weld_core.topics import Topic
from weld_perception.segmenter import Segmenter

SCENARIO = Scenario("l_butt", seed=2)
RVIZ = yaml.safe_load(DEFAULT_CELL.with_name("weld.rviz").read_text())["Visualization Manager"]
DISPLAYS = {display["Name"]: display for display in RVIZ["Displays"]}
SHOWS = {
    "Image": "sensor_msgs/Image",
    "MarkerArray": "visualization_msgs/MarkerArray",
    "PoseArray": "geometry_msgs/PoseArray",
    "PointCloud2": "sensor_msgs/PointCloud2",
    "PointStamped": "geometry_msgs/PointStamped",
}


def topic_of(display):
    """What RViz subscribes to. It ignores any other spelling of the policies."""
    settings = display["Topic"]
    return Topic(
        settings["Value"],
        SHOWS[display["Class"].removeprefix("rviz_default_plugins/")],
        settings["Depth"],
        {"Reliable": True, "Best Effort": False}[settings["Reliability Policy"]],
        {"Transient Local": True, "Volatile": False}[settings["Durability Policy"]],
    )


SHOWN = {name: topic_of(display) for name, display in DISPLAYS.items() if "Topic" in display}


@pytest.fixture(scope="module")
def console(shared_graph):
    shared_graph.start("sim", part=SCENARIO.part, seed=SCENARIO.seed)
    shared_graph.start("job", runs=shared_graph.folder / "runs")
    shared_graph.start("gocator")
    shared_graph.start("guard")
    shared_graph.health("guard: controller")
    shared_graph.health("guard: /weld/state")
    return Console(shared_graph.probe)


@pytest.fixture(scope="module")
def refusals(shared_graph, console):
    """The last state of a job, and the robot's tally, without each of two nodes."""
    outcomes = {}
    for missing, vital in (("tracking", "/gocator/profile"), ("segmentation", "masks")):
        outcomes[missing] = [*console.follow(console.start())][-1], shared_graph.truth()
        shared_graph.start(missing)
        shared_graph.health(f"{missing}: {vital}")
    return outcomes


@pytest.fixture(scope="module")
def job(shared_graph, console, refusals):
    """A finished job's last state, and what each display that is not latched heard during it."""
    heard = {name: shared_graph.listen(t) for name, t in SHOWN.items() if not t.latched}
    for state in console.follow(console.start()):
        if state.phase == "awaiting_approval":
            assert shared_graph.truth()["arcs_s"] == []
            with pytest.raises(Refusal, match="not the fingerprint"):
                console.approve("0" * 12)
            with pytest.raises(Refusal, match="a job is running"):
                shared_graph.probe.call(topics.START)
            console.approve(state.approval)
    return state, heard


@pytest.mark.parametrize("missing", ["tracking", "segmentation"])
def test_without_a_node_the_job_refuses_and_nothing_moves(refusals, missing):
    state, truth = refusals[missing]
    assert (state.phase, truth["goals"], truth["arcs_s"]) == ("refused", 0, [])
    assert f"the {missing} node" in state.event
    assert f"the {missing} node" in Path(state.job, "report.html").read_text("utf-8")


def test_a_part_is_welded_as_accurately_as_by_the_demo(shared_graph, job, tmp_path):
    state, truth = job[0], shared_graph.truth() | shared_graph.truth(topics.SIM_SCORE)
    assert (state.phase, state.event) == ("done", "the job is done")
    demo = simulate(SCENARIO, segmenter := Segmenter(), tmp_path).record.truth
    # The arm's scatter of 0.1 mm is drawn anew for each goal.
    assert truth["weld_error_mm"]["rms"] < demo.weld_error_mm["rms"] + 0.15
    assert truth["coverage"] > demo.coverage - 0.01
    ((_, out),) = truth["arcs_s"]
    assert out is not None
    record = Record.load(Path(state.job))
    assert (record.model_sha256, record.approval) == (segmenter.sha256, state.approval)
    assert [seam.inspection.verdict for seam in record.seams] == ["review"]  # of an L's corner


@pytest.mark.parametrize("name", SHOWN)
def test_each_rviz_display_gets_its_data(shared_graph, job, cell, name):
    topic = SHOWN[name]
    (publisher,) = shared_graph.probe.ros.get_publishers_info_by_topic(topic.name)
    assert publisher.topic_type == topic.kind.replace("/", "/msg/")
    heard = shared_graph.listen(topic) if topic.latched else job[1][name]  # RViz may start late
    message = shared_graph.until(lambda: heard, 10)[-1]
    assert DISPLAYS[name]["Enabled"] is True
    parts = getattr(message, "markers", [message])
    if topic.kind == "sensor_msgs/Image":
        assert message.encoding in ("rgb8", "mono8")
        assert message.data.max() > 200
    else:
        frames = {part.header.frame_id for part in parts} | {RVIZ["Global Options"]["Fixed Frame"]}
        assert frames <= cell.robot.links.keys()
    if topic.kind == "sensor_msgs/PointCloud2":
        assert [axis.dtype for axis in columns_from_cloud(message, "xyz")] == [np.float32] * 3
    if topic.kind == "visualization_msgs/MarkerArray":
        assert len({(marker.ns, marker.id) for marker in parts}) == len(parts) > 1
        assert all(marker.color.a > 0 and marker.text.isascii() for marker in parts)


def test_rviz_finds_the_latched_robot_description():
    assert DISPLAYS["Robot"]["Description Topic"] == {
        "Value": "/robot_description",
        "Depth": 1,
        "Reliability Policy": "Reliable",
        "Durability Policy": "Transient Local",
    }


def test_the_waypoints_are_those_of_the_weld(shared_graph, job):
    (seam,) = Record.load(Path(job[0].job)).seams
    heard = shared_graph.listen(topics.WAYPOINTS)
    tips = np.array(
        [
            (p.position.x, p.position.y, p.position.z)
            for p in shared_graph.until(lambda: heard)[0].poses
        ]
    )
    _, feet = nearest(resample(np.array(seam.corrected_m), 1e-4), tips)
    assert np.linalg.norm(tips - feet, axis=1).max() < 0.0003


def test_the_tracker_will_not_serve_another_cell_file(shared_graph, job, cell):
    from weld_cell.ros.adapters import RosTracker
    from weld_core.seam import Seam

    shared_graph.end("tracking")
    shared_graph.start("tracking", cell=shared_graph.write_cell("other.yaml", speed_mm_s=5))
    shared_graph.health("tracking: /gocator/profile")
    tracker, now = RosTracker(shared_graph.probe, cell, None), shared_graph.probe.now()
    tracker.check()
    with pytest.raises(Refusal, match="same cell file"):
        tracker.correct([Seam(np.eye(3), np.eye(3))], [[(now - 1, now)]], "general")


def test_a_taught_view_starts_a_job_of_its_own(shared_graph, console, job, cell, tmp_path):
    view_deg = JointRecorder(shared_graph.probe, cell.robot.joint_names).resting_deg()
    assert view_deg == pytest.approx(cell.settings.views_deg[0], abs=0.05)
    assert add_view(tmp_path / "views.json", view_deg) == 1
    for state in console.follow(console.start(Program.load(tmp_path / "views.json"))):
        if state.phase == "awaiting_approval":
            shared_graph.probe.call(topics.STOP)
    assert Record.load(Path(state.job)).views_deg == (view_deg,)
