"""The launch files under ``ros2 launch``, from a colcon workspace that has been sourced."""

import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from weld_core import topics
from weld_core.ros.console import Console

pytestmark = pytest.mark.skipif(
    not (shutil.which("ros2") and shutil.which("weld_job")),
    reason="needs a ROS 2 install that has `ros2 launch`, and this package built by colcon",
)


@contextmanager
def launched(graph, name, *arguments):
    command = ["ros2", "launch", "weld_stack", f"{name}.launch.py", "rviz:=false", *arguments]
    with subprocess.Popen(command, cwd=graph.folder) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def test_the_simulated_cell_comes_up_and_waits_for_its_operator(graph):
    seams, description = graph.listen(topics.SEAMS), graph.listen(topics.DESCRIPTION)
    with launched(graph, "sim", "operator:=false", "planner:=embedded", "part:=lap", "seed:=2"):
        graph.health("guard: controller")
        graph.health("tracking: /gocator/profile")
        graph.until(lambda: seams and description)
        assert any(marker.text.startswith("1: lap") for marker in seams[-1].markers)
        assert 'name="laser"' in description[0].data
        assert (Console(graph.probe).state.phase, graph.truth()["goals"]) == ("idle", 0)


def test_a_real_cell_says_which_devices_are_missing(graph):
    with launched(graph, "cell", f"cell:={graph.cell_file}", "camera:=external"):
        graph.health("guard: controller", 2, "check MotoROS2")
        graph.health("gocator: sensor", 2, "Connection refused")
        graph.health(f"segmentation: {topics.COLOR.name}", 2, "nothing has come")


def test_a_bag_that_cannot_be_played_ends_the_launch(graph, capfd):
    with launched(graph, "replay", "bag:=nowhere") as process:
        assert process.wait(90) == 1
    printed = "".join(capfd.readouterr())
    assert "nowhere" in printed
    assert "process started" not in printed
