"""A calibration from live topics, with the test as the robot."""

import time
from threading import Event, Thread

import numpy as np
import pytest

from weld_cell.calibration import sources
from weld_cell.sim_operator import SimOperator
from weld_core import messages, topics
from weld_core.calibration import CalibrationFile
from weld_sim.world import World


def test_the_tip_is_measured_from_live_joint_states(graph, weld, cell):
    publish, over = graph.probe.publisher(topics.JOINT_STATES), Event()
    operator = SimOperator(World(cell, None, 0, ideal_arm=True), cell, np.random.default_rng(0))
    states = [*operator.tip()][::5]

    def jog():
        while not over.is_set():  # again and again, since the first few may be lost
            for stamp, positions in states:
                publish(messages.joint_state(stamp, cell.robot.joint_names, positions))
                time.sleep(0.001)

    (robot := Thread(target=jog)).start()
    try:
        status, lines, guidance = weld("calibrate", "tip", graph.cell_file)
    finally:
        over.set()
        robot.join()
    assert (status, lines[0]["poses"]) == (0, 15)
    assert "pose 15 of 15" in guidance
    tip = CalibrationFile.load(graph.folder / "calibration").tcp
    assert tip.xyz_m == pytest.approx(cell.settings.calibration.tcp.xyz_m, abs=0.0003)


def test_a_silent_topic_is_named(graph, weld, monkeypatch):
    monkeypatch.setattr(sources, "_SILENCE_S", 0.3)
    status, _, complaint = weld("calibrate", "tip", graph.cell_file)
    assert status == 1
    assert "/joint_states" in complaint
