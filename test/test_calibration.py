"""Calibration by the simulated operator, of a tool that is 3 mm and 1 degree off its drawing."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from rosbags.rosbag2 import Writer

from weld_cell.calibration import guide
from weld_cell.calibration.check import measure_miss
from weld_cell.calibration.delay import measure_delay
from weld_cell.calibration.mounts import Board, Session, measure_laser, measure_tip
from weld_cell.calibration.watching import JointState, Photo, holds
from weld_cell.sim_operator import SimOperator
from weld_core import messages, topics
from weld_core.calibration import CalibrationFile
from weld_core.camera import Frame
from weld_core.cell import DEFAULT_CELL, Cell
from weld_core.errors import BadInput, Refusal
from weld_core.geometry import pose
from weld_core.profile import Profile
from weld_planning.kinematics import pose_error
from weld_sim.targets import LASER_DELAY_S, hidden_mounts
from weld_sim.world import World

NAMES = [f"joint_{number}" for number in range(1, 7)]


@pytest.fixture(scope="module")
def true(cell):
    return hidden_mounts(np.random.default_rng(0), cell.robot)


def operator(cell, robot, *, ideal=False):
    world = World(replace(cell, robot=robot), None, 0, ideal_arm=ideal, laser_delay=LASER_DELAY_S)
    return SimOperator(world, cell, np.random.default_rng(0))


def session(cell, events, say=print, live=False):
    return Session(cell.robot, events, say, live)


def as_messages(event):
    if isinstance(event, JointState):
        return {topics.JOINT_STATES: messages.joint_state(event.stamp, NAMES, event.positions)}
    if isinstance(event, Photo):
        frame = Frame(event.stamp, event.color, np.ones(event.color.shape[:2]), event.camera)
        found = messages.frame_messages(frame)
        return {topic: found[topic] for topic in (topics.CAMERA_INFO, topics.COLOR)}
    return {topics.PROFILES: messages.cloud_from_profile(event)}


def record(path, events):
    """As a bag, without most of the joint states in which the arm rests."""
    store, connections, last = messages.typestore(), {}, None
    with Writer(path, version=9) as writer:
        for number, event in enumerate(events):
            if isinstance(event, JointState):
                resting, last = np.array_equal(last, event.positions), event.positions
                if resting and number % 4:
                    continue
            for topic, message in as_messages(event).items():
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic.name, kind, typestore=store)
                time = round(1e9 * (1 + event.stamp)) + len(connections) * (topic == topics.COLOR)
                writer.write(connections[topic], time, store.serialize_cdr(message, kind))
    return path


def test_the_commands_take_a_cell_from_its_drawing_to_a_checked_calibration(
    weld, tmp_path, cell, true
):
    path, person = tmp_path / "cell.yaml", operator(cell, true)
    path.write_text(DEFAULT_CELL.read_text().replace("calibration: null", "calibration: measured"))

    def run(step, events, *options):
        bag = record(tmp_path / f"bag{len([*tmp_path.iterdir()])}", events)
        status, lines, complaint = weld("calibrate", step, path, "--bag", bag, *options)
        return status, lines[0] if lines else None, complaint

    assert "nothing to check" in run("check", person.check())[2]
    for step, events in (
        ("camera", person.camera(Board())),
        ("laser", person.laser()),
        ("tip", person.tip()),
        ("delay", person.delay()),
    ):
        assert Cell.load(path).settings.calibration is None
        status, line, _ = run(step, events)
        assert status == 0
        assert 0 < line["held_out_mm"]["rms"] < 0.25
    calibrated = Cell.load(path)
    assert calibrated.settings.calibration.laser_delay_ms == pytest.approx(10, abs=1.5)
    for link in ("camera", "laser", "tcp"):
        error = pose_error(calibrated.robot.mount("tool0", link), true.mount("tool0", link))
        assert np.linalg.norm(error[:3]) < 0.0005
        assert link == "tcp" or np.linalg.norm(error[3:]) < np.radians(0.2)
    alone, together = (CalibrationFile.load(tmp_path / f"measured/000{n}.yaml") for n in (2, 3))
    assert alone.laser != together.laser
    assert run("check", person.check())[0] == 0

    bent = true.with_mounts({"tcp": true.mount("tool0", "tcp") @ pose((0, 0.002, 0))})
    person = operator(cell, bent)
    status, line, _ = run("check", person.check())
    assert (status, Cell.load(path).settings.calibration) == (1, None)
    assert line["miss_in_tcp_mm"] == pytest.approx((0, 2, 0), abs=0.6)
    assert run("check", person.check(), "--apply")[0] == 0
    assert run("check", person.check())[1]["miss_mm"] < 0.5
    assert Cell.load(path).settings.calibration is not None
    assert len([*(tmp_path / "measured").iterdir()]) == 8
    assert (
        CalibrationFile.load(tmp_path / "measured/0004.yaml").usable
        == calibrated.settings.calibration
    )


@pytest.mark.parametrize(
    ("step", "asks", "cause"),
    [
        ("tip", guide.TIP[:4], "too few"),
        ("tip", [guide.Ask(0, 0, turn, 0) for turn in range(-60, 61, 15)], "uncertain by"),
        ("laser", [guide.Ask(0, 0, turn, 0) for turn in range(-90, 91, 10)], "uncertain by"),
    ],
)
def test_poses_that_cannot_determine_a_mount_are_refused(cell, true, step, asks, cause):
    events = getattr(operator(cell, true), step)(asks)
    with pytest.raises(Refusal, match=cause):
        {"tip": measure_tip, "laser": measure_laser}[step](session(cell, events))


def test_a_slip_is_dropped_and_a_tool_that_moved_is_refused(cell, true):
    moved = true.with_mounts({"tcp": true.mount("tool0", "tcp") @ pose((0.003, 0, 0))})

    def touches(spoilt):
        yield from operator(cell, true).tip(guide.TIP[spoilt:])
        yield from operator(cell, moved).tip(guide.TIP[:spoilt])

    tip, fit, _ = measure_tip(session(cell, touches(1)))
    assert len(guide.TIP) - 1 in fit.dropped
    assert tip[:3, 3] == pytest.approx(true.mount("tool0", "tcp")[:3, 3], abs=0.0005)
    with pytest.raises(Refusal, match="not fitted miss by"):
        measure_tip(session(cell, touches(7)))


def test_a_live_session_is_guided_and_ends_by_itself(cell, true):
    said, person = [], operator(cell, true, ideal=True)
    events = person.tip(guide.TIP * 2)
    tip = measure_tip(session(cell, events, said.append, live=True)).mount
    assert said[1].startswith("pose 2 of 15: lean 45 degrees away from the robot")
    assert next(events, None) is not None
    assert tip[:3, 3] == pytest.approx(true.mount("tool0", "tcp")[:3, 3], abs=0.0003)


def test_a_delay_needs_motion_and_one_clock(cell, true):
    with pytest.raises(Refusal, match="too few"):
        measure_delay(session(cell, operator(cell, true).delay(2)))
    events = operator(cell, true).delay(8)
    early = (replace(e, stamp=e.stamp - 0.15) if isinstance(e, Profile) else e for e in events)
    with pytest.raises(Refusal, match="no delay from"):
        measure_delay(session(cell, early))


def test_a_check_with_the_tool_turned_round_is_no_check(cell):
    person = operator(cell, cell.robot, ideal=True)
    events = [*person.check()]
    scan = events[: max(k for k, event in enumerate(events) if isinstance(event, Profile))]
    with pytest.raises(Refusal, match="apart for scan and touch"):
        measure_miss(session(cell, [*scan, *person.tip([guide.Ask(0, 0, 45, 0)])]), 0.01)


def test_a_hold_takes_no_stale_reading():
    states = [JointState(stamp, np.zeros(6)) for stamp in np.arange(0, 9, 0.1)]
    (hold,) = holds([Profile(1.0, np.zeros(1), np.zeros(1)), *states])
    assert hold.reading is None


def test_a_calibration_file_of_another_format_is_bad_input(tmp_path):
    (tmp_path / "0001.yaml").write_text(yaml.safe_dump({"format": 2}))
    with pytest.raises(BadInput, match="format"):
        CalibrationFile.load(tmp_path)


def test_the_printed_board_is_the_one_that_is_detected(weld, tmp_path):
    assert weld("calibrate", "board", "board.png")[0] == 0
    image = cv2.resize(cv2.imread(str(tmp_path / "board.png")), (800, 600))
    assert len(cv2.aruco.CharucoDetector(Board().pattern).detectBoard(image)[1]) == 24
    assert weld("calibrate", "board", "board.png")[0] == 2
