import json
import os
import re
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from weld_cell.cli.main import main
from weld_cell.demo import Scenario, simulate
from weld_cell.sim_devices import calibrated, commissioned
from weld_core.cell import Cell
from weld_perception.segmenter import Segmenter

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

SHARING_JOBS = {"test_replay": "test_demo", "test_bead_job": "test_job"}
"""Each of these files uses simulated jobs that another has cached."""


def pytest_xdist_auto_num_workers(config):
    """One for each core when no test is named. The nodes' tests have deadlines, and run alone."""
    whole = config.args_source is pytest.Config.ArgsSource.TESTPATHS
    if not whole or (find_spec("rclpy") and "test/ros" not in (config.option.ignore or ())):
        return 0
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    return min(len(os.sched_getaffinity(0)), 8)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a worker, and so their fixtures. The longest file goes first."""
    items.sort(key=lambda item: item.path.stem != "test_demo")
    for item in items:
        item.add_marker(pytest.mark.xdist_group(SHARING_JOBS.get(item.path.stem, item.path.stem)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))


def _forbid_skip(report):
    """Fail a test that skips for a reason which matches the pattern in WELD_MUST_NOT_SKIP."""
    pattern = os.environ.get("WELD_MUST_NOT_SKIP")
    if pattern and report.skipped and re.search(pattern, reason := str(report.longrepr[2])):
        report.outcome, report.longrepr = "failed", f"this must not skip here: {reason}"
    return report


@pytest.fixture(scope="session")
def cell():
    return commissioned(calibrated(Cell.load()))


@pytest.fixture(scope="session")
def readme_demo(tmp_path_factory):
    """The README's command, in a process of its own and away from the checkout."""
    folder = tmp_path_factory.mktemp("elsewhere")
    code = "import sys; from weld_cell.cli.main import main; exit(main() or 'torch' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, "demo", "--json"], cwd=folder, capture_output=True, check=True
    )
    return json.loads(done.stdout)


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Gives a part's whole job and its folder. Each is run once, so change neither."""

    @cache
    def run(part):
        folder = tmp_path_factory.mktemp(part)
        return simulate(Scenario(part, seed=2), Segmenter(), folder), folder

    return run


@pytest.fixture(scope="session", params=["embedded", "moveit"])
def backend(request):
    if request.param == "moveit":
        pytest.importorskip("moveit.planning", reason="no package registry has MoveIt's moveit_py")
    return request.param


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared/data is not part of the repository")
    return folder


@pytest.fixture
def weld(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder: its exit status, JSON lines and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run
