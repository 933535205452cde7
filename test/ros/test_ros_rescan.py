"""A job over DDS whose camera has been knocked, so that the joint is at the laser's rim."""

from pathlib import Path

import numpy as np
import yaml

from weld_cell.record import Record
from weld_core import topics
from weld_core.cell import Cell
from weld_core.edits import Edits
from weld_core.ros.console import Console
from weld_sim.world import World

PART = {"part": "straight_butt", "seed": 0}


def knocked(true_file):
    """The cell file with its camera 8 mm off across the seam, which needs a new approval."""
    cell, content = Cell.load(true_file), yaml.safe_load(true_file.read_text())
    seam = World(cell, **PART).part.seam
    across = np.cross(seam[-1] - seam[0], (0, 0, 1))
    shift = (
        0.008 * across / np.linalg.norm(across) @ cell.robot.base_from("tool0", cell.home)[:3, :3]
    )
    mount = content["calibration"]["camera"]
    mount["xyz_m"] = (mount["xyz_m"] + shift).tolist()
    content["laser"]["overrun_mm"] = 6
    (path := true_file.with_name("knocked.yaml")).write_text(yaml.safe_dump(content))
    return path


def test_a_new_path_is_edited_approved_scanned_and_welded(graph):
    true_file = graph.write_cell("cell.yaml", views=1)
    graph.start("sim", **PART)
    graph.cell_file = knocked(true_file)
    vitals = {"segmentation": "masks", "tracking": "/gocator/profile", "guard": "/weld/state"}
    for name in ("job", "gocator", *vitals):
        graph.start(name, runs=graph.folder / "runs")
    for name, vital in [*vitals.items(), ("guard", "controller")]:
        graph.health(f"{name}: {vital}")

    console, offers = Console(graph.probe), 0
    for state in console.follow(console.start()):
        if state.phase == "awaiting_approval":
            assert graph.truth()["arcs_s"] == []
            if (offers := offers + 1) == 2:
                state = console.edit(Edits(fingerprint=state.approval, reverse={1}))
            console.approve(state.approval)
    assert state.phase == "done", state.event
    assert offers >= 2
    assert Record.load(Path(state.job)).seams[0].rescans_s
    truth = graph.truth(topics.SIM_SCORE)
    assert truth["coverage"] > 0.98
    assert truth["weld_error_mm"]["rms"] < 0.5
