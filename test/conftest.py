import json
import os
from pathlib import Path

import pytest

from weld_cell.cli.main import main
from weld_cell.sim_devices import calibrated
from weld_core.cell import Cell

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


@pytest.fixture(scope="session")
def cell():
    return calibrated(Cell.load())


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
