"""What each back end must do alike, whole jobs through them, and the placements' judge."""

import json
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from seams import LINE, SPEED, box, motion_in, seam

from weld_cell.placements import Placement, lay_out
from weld_cell.touching import touches
from weld_planning.embedded import EmbeddedPlanner
from weld_planning.planner import Berth
from weld_sim import meshes

BERTH = Berth(0.001, 0.003, None)


def test_waypoints_are_solved_exactly_or_not_at_all(backend):
    motion, rng = motion_in(backend), np.random.default_rng(0)
    truth = motion.cell.home + rng.uniform(-0.4, 0.4, (30, 6))
    poses = motion.cell.robot.base_from("tcp", truth)
    poses[0, 0, 3] += 2
    found = motion.planner.solve(poses, truth + rng.uniform(-0.05, 0.05, truth.shape))
    assert np.isnan(found[0]).all()
    assert found[1:] == pytest.approx(truth[1:], abs=1e-5)


@pytest.mark.parametrize("link", ["tcp", "laser"])
def test_a_shape_keeps_its_berth_from_a_point_and_no_more(backend, link):
    motion = motion_in(backend)
    robot, home = motion.cell.robot, motion.cell.home
    shape = next(shape for shape in robot.shapes if shape.link == link)
    frame = robot.base_from(link, home) @ shape.link_from_shape
    outward, reach = frame[:3, 0], shape.half_size[0] + BERTH.padding(link)
    motion.planner.set_obstacles(frame[None, :3, 3] + outward * (reach + 0.0003))
    nearer = replace(BERTH, cloud_shift=tuple(-0.0006 * outward))
    assert not motion.planner.collides(home[None], BERTH)[0]
    assert motion.planner.collides(home[None], nearer)[0]
    assert motion.planner.contact(home, nearer) == (link, "something that the camera saw")
    assert not motion.planner.collides(home[None], BERTH)[0]


def test_the_tool_can_hit_the_arm(backend):
    motion, folded = motion_in(backend), np.radians([0, 0, 20, 90, 90, 0])
    assert motion.planner.collides(folded[None], BERTH)[0]
    assert motion.planner.contact(folded, BERTH)[1].startswith("link_")


@pytest.mark.parametrize("backend", ["moveit"], indirect=True)
def test_both_back_ends_see_the_same_collisions(backend):
    motion = motion_in(backend, fixtures=[box((0.4, 0.3, 0), (0.6, 0.4, 0.8))])
    other, rng = EmbeddedPlanner(motion.cell), np.random.default_rng(0)
    cloud = rng.uniform((0.4, -0.5, 0), (1, 0.5, 0.5), (300, 3))
    for planner in (motion.planner, other):
        planner.set_obstacles(cloud)
    positions = rng.uniform(*motion.cell.robot.limits[:2], (1000, 6))
    verdicts = motion.planner.collides(positions, BERTH)
    assert 0.1 < verdicts.mean() < 0.9
    assert (verdicts == other.collides(positions, BERTH)).all()


def in_a_process(code, *arguments, **options):
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], **options)


@pytest.mark.parametrize(("shift", "status"), [(0, 0), (1, 1)])
def test_the_exit_status_is_truthful(backend, tmp_path, shift, status):
    path = tmp_path / "s.json"
    path.write_text(json.dumps({"points_m": (LINE + shift).tolist(), "normals": [[0, 0, 1]] * 2}))
    code = "from weld_cell.cli.main import main; exit(main())"
    done = in_a_process(code, "plan", path, "--planner", backend, "--json", capture_output=True)
    assert done.returncode == status
    assert len([json.loads(line) for line in done.stdout.splitlines()]) == 1 - status


@pytest.mark.parametrize("backend", ["moveit"], indirect=True)
def test_a_process_with_moveit_still_ends_on_sigterm(backend):
    code = (
        "import signal; from weld_core.cell import Cell; from weld_planning import backends;"
        "backends.make_planner(Cell.load()); signal.raise_signal(signal.SIGTERM)"
    )
    assert in_a_process(code).returncode == -signal.SIGTERM


@pytest.mark.parametrize("backend", ["moveit"], indirect=True)
@pytest.mark.parametrize("part", ["fillet", "round_butt"])
def test_a_whole_job_goes_through_moveit(weld, backend, part):
    status, (run,), _ = weld("demo", "--part", part, "--planner", backend)
    assert status == 0
    assert run["weld_error_mm"]["rms"] < 0.5
    assert run["coverage"] > 0.95


def test_placements_are_planned_and_counted(weld):
    status, (*lines, middle, table), _ = weld(
        "evaluate", "placements", "--count", 1, "--first-seed", 5
    )
    assert (status, [line["part"] for line in lines]) == (0, ["fillet"] * 2)
    for figures in (middle, table):
        assert (figures["placements"], figures["planned"], figures["touching"]) == (1, 1, 0)


def test_a_placement_lies_in_its_region_and_is_seen():
    motion, _, true_seam = lay_out(Placement("middle", 8))
    assert (true_seam.points[:, :2] >= (0.45, -0.4)).all()
    assert (true_seam.points[:, :2] <= (0.9, 0.4)).all()
    assert len(motion.planner.obstacles.cloud) > 500


def test_the_judge_of_placements_notices_a_clamp_that_the_planner_never_saw():
    motion = motion_in("embedded")
    work = motion.weld(seam(LINE), SPEED)[0].work
    for height, expected in ((0.02, False), (0.06, True)):
        clamp = meshes.box((*LINE.mean(axis=0)[:2], 0), (0.002, 0.002, height))
        assert touches(motion.cell.robot, 0.015, clamp, [work]) == expected
