"""The manual's shell examples. As a script, this runs them with the installed ``weld``."""

import re
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from weld_cell.bench.laser import write_bead_cloud
from weld_core.cell import Cell
from weld_core.image_files import write_image
from weld_sim.d455 import COLOR_CAMERA
from weld_sim.world import World

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOT_RUN = {
    "a cell": r"weld (check|teach|run|approve|edit|pause|stop|resume|calibrate (?!board))",
    "a cell's job": r"weld_runs/",
    "training": r"weld train|--model",
    "minutes": r"weld (evaluate|bench|dataset (?!frames))",
    "another program": r"^(?!weld |echo )",
}
"""What a command needs that the script does without, and how such a command is known."""


def commands(page):
    """Those in a page's ``sh`` blocks, in order."""
    text = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    return re.split(r" && |\n", text.replace("\\\n", ""))[:-1]


@cache
def _frame():
    return World(Cell.load(), "straight_butt", 0).frame()


def _camera_info(path):
    info = {
        "image_width": COLOR_CAMERA.width,
        "image_height": COLOR_CAMERA.height,
        "camera_matrix": {"data": COLOR_CAMERA.matrix.ravel().tolist()},
        "distortion_coefficients": {"data": [*COLOR_CAMERA.distortion]},
    }
    path.write_text(yaml.safe_dump(info))


def _groove(path):
    columns = np.arange(2048)
    np.savetxt(path, [columns, 100 + np.maximum(150 - abs(columns - 1000) / 2, 0)], delimiter=",")


def _bag(path):
    """That of the README's demo."""
    path.parent.mkdir()
    path.symlink_to(next(path.parents[2].glob("README/weld_runs/*/bag")))


INPUTS = {
    "photo.jpg": lambda path: write_image(path, _frame().color),
    "depth.png": lambda path: write_image(path, np.nan_to_num(1000 * _frame().depth).astype("u2")),
    "camera.yaml": _camera_info,
    "scan.csv": _groove,
    "scan.pcd": lambda path: write_bead_cloud(path, 100, 0),
    **dict.fromkeys(("run/bag", "run1/bag", "run2/bag"), _bag),
}
"""Simulated stand-ins for the files that a reader would bring."""


def run(page, folder):
    """Run a page's commands in a new folder. Any that fails ends the script."""
    folder.mkdir()
    for command in commands(page):
        if need := next((why for why, known in NOT_RUN.items() if re.search(known, command)), None):
            print(f"{page.name} needs {need} for: {command}", flush=True)
            continue
        for name in INPUTS.keys() & command.split():
            if not (folder / name).exists():
                INPUTS[name](folder / name)
        print(f"{page.name} runs: {command}", flush=True)
        subprocess.run(command, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for each in PAGES:
            if each.name != "results.md":  # those need data that is not ours to ship
                run(each, Path(scratch, each.stem))
