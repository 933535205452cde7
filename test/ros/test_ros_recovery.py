"""One seam, during which each node in turn is killed. The tests share the cell, in order."""

import json
import subprocess
import sys
import time

import pytest

from weld_cell.record import Record, last_job
from weld_core import messages, topics
from weld_core.cell import Cell
from weld_core.edits import Edits
from weld_core.errors import Refusal
from weld_core.ros.console import Console
from weld_core.urdf import urdf_text

WELD = sys.executable, "-c", "from weld_cell.cli.main import main; exit(main())"
SENSING = {"segmentation": "masks", "gocator": "sensor", "tracking": "/gocator/profile"}


@pytest.fixture(scope="module")
def cell_up(shared_graph):
    graph = shared_graph
    graph.cell_file = graph.write_cell("cell.yaml", speed_mm_s=12)
    graph.start("sim", part="fillet", seed=2)
    for name in ("job", "guard", *SENSING):
        graph.start(name, runs=graph.folder / "runs")
    for name, what in (SENSING | {"guard": "controller"}).items():
        graph.health(f"{name}: {what}")
    graph.health("guard: /weld/state")
    return graph, Console(graph.probe)


def weld_for_a_moment(graph, console):
    """Wait until a new arc has laid a little bead."""
    before = len(graph.truth()["arcs_s"])

    def burning():
        assert console.state.busy, console.state.event
        time.sleep(0.1)
        return len(graph.truth()["arcs_s"]) > before

    graph.until(burning)
    time.sleep(1.5)


def outlived(graph, interrupt):
    """Seconds for which the arc outlives an interruption."""
    moment = time.time()
    interrupt()
    return graph.until(lambda: graph.truth()["arcs_s"][-1][1], 5) - moment


def ended(graph, console):
    graph.until(lambda: not console.state.busy)
    return console.state


def check(graph):
    done = subprocess.run([*WELD, "check", graph.cell_file, "--json"], capture_output=True)
    findings = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == any(not each["ok"] for each in findings)
    return {each["check"]: each for each in findings if not each["ok"]}


def test_the_check_names_what_is_missing_and_passes_the_rest(cell_up):
    graph, _ = cell_up
    description = urdf_text(Cell.load(graph.cell_file).robot)
    graph.probe.publisher(topics.DESCRIPTION)(messages.text(description))
    failed = check(graph)
    assert [*failed] == ["transforms"]
    assert "robot_state_publisher" in failed["transforms"]["mend"]
    assert graph.truth()["goals"] == 0


def test_an_edited_job_can_be_paused(cell_up):
    graph, console = cell_up
    console.start()
    shown = graph.until(lambda: console.state.approval)
    with pytest.raises(Refusal, match="no seam 2"):
        console.edit(Edits(fingerprint=shown, drop={2}))
    subprocess.run([*WELD, "edit", shown, "--trim", "1", "0", "2"], check=True)
    with pytest.raises(Refusal, match="not the fingerprint"):
        console.approve(shown)
    assert graph.truth()["goals"] == 2  # to the other two views
    console.approve(console.state.approval)
    weld_for_a_moment(graph, console)
    assert outlived(graph, lambda: graph.probe.call(topics.PAUSE)) < 0.5
    assert ended(graph, console).phase == "interrupted"


def test_the_heartbeat_drops_the_arc_of_a_killed_guard(cell_up):
    graph, console = cell_up
    console.start(topics.RESUME)
    weld_for_a_moment(graph, console)
    assert outlived(graph, graph.processes["guard"].kill) < 0.5
    assert "the guard has died" in ended(graph, console).event
    assert graph.truth()["output"]
    graph.start("guard")
    graph.until(lambda: not (graph.truth()["output"] or graph.truth()["moving"]))
    graph.health("guard: controller")


def test_the_guard_drops_the_arc_of_a_killed_job(cell_up):
    graph, console = cell_up
    run = console.start(topics.RESUME)
    weld_for_a_moment(graph, console)
    assert outlived(graph, graph.processes["job"].kill) < 1
    record = Record.load(last_job(graph.folder / "runs"))
    assert (record.status, record.seams[0].status) == ("running", "struck")
    graph.start("job", runs=graph.folder / "runs")
    graph.health("planning: /weld/profile")
    graph.until(lambda: console.state.run != run)


def test_a_weld_outlives_the_sensors_nodes_and_the_seam_ends_whole(cell_up):
    graph, console = cell_up
    console.start(topics.RESUME)
    weld_for_a_moment(graph, console)
    for name in SENSING:
        graph.processes[name].kill()
    assert "no profile" in ended(graph, console).event
    for name in SENSING:
        graph.start(name)
    for name, what in SENSING.items():
        graph.health(f"{name}: {what}")
    subprocess.run([*WELD, "resume"], check=True)
    truth = graph.truth() | graph.truth(topics.SIM_SCORE)
    assert len(truth["arcs_s"]) == 4
    assert truth["coverage"] > 0.95
    assert truth["weld_error_mm"]["max"] < 1
