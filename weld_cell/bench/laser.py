"""The laser's two uses: finding joints in profiles, and grading a bead in a cloud."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from pypcd4 import PointCloud
from skimage.measure import LineModelND, ransac

from weld_cell.bench.timing import Bench, Peer, Timing, real_time
from weld_cell.cloud_beads import grade_cloud
from weld_core.cell import Cell
from weld_core.curves import resample, tangents
from weld_core.geometry import Array
from weld_core.profile import JOINTS, Profile
from weld_sim.beads import Deposit, lay_bead
from weld_sim.hostile import hostile_profile
from weld_sim.parts import make_part
from weld_sim.ranges import Ranges
from weld_sim.scene import Scene, Surface
from weld_sim.welded import welded
from weld_tracking.fitting import fit_joint, warm_up

_PEER_STRIDE = 8  # which doubles its speed
_CLOUD_STEP_M, _CLOUD_REACH_M, _CLOUD_NOISE_M = 0.0003, 0.025, 2e-5
_UP = np.array([0, 0, 1.0])


def _two_lines(profile: Profile) -> list[Array]:
    """The least that any joint needs, from scikit-image's RANSAC."""
    points = np.column_stack([profile.x, profile.z])[np.isfinite(profile.z)][::_PEER_STRIDE]
    lines: list[Array] = []
    while len(lines) < 2 and len(points) > 2:
        inliers = ransac(points, LineModelND, 2, 6e-5, stop_probability=0.99, rng=0)[1]
        lines.append(points[inliers])
        points = points[~inliers]
    return lines


def _write_table(path: Path, profiles: list[Profile]) -> Path:
    x = np.linspace(-10.5, 10.5, len(profiles[0].z))
    with path.open("w") as file:
        for row in (x, *(1000 * profile.z for profile in profiles)):
            print(",".join(map("{:.4f}".format, row.tolist())).replace("nan", ""), file=file)
    return path


def track(bench: Bench) -> Iterator[Timing]:
    """Hostile profiles of all six joints in turn."""

    def timings(profiles: list[Profile]) -> Iterator[Timing]:
        size = f"{len(profiles)} profiles"
        peer = Peer("scikit-image", lambda: [*map(_two_lines, profiles)])
        yield from bench.calls(size, lambda: [*map(fit_joint, profiles)], peer)
        yield bench.command(size, "track", _write_table(bench.folder / "scan.csv", profiles))

    warm_up()
    for scale in bench.scales:
        seeds = range(bench.seed, bench.seed + 100 * scale)
        yield from timings([hostile_profile(JOINTS[seed % len(JOINTS)], seed)[0] for seed in seeds])


def write_bead_cloud(path: Path, length_mm: float, seed: int) -> Path:
    """Save a PCD file, in millimetres, of a simulated butt weld that is seen from above."""
    rng = np.random.default_rng(seed)
    ranges = Ranges(length_mm=(length_mm, length_mm), mismatch_mm=(0, 0.2), lift_mm=(0, 0))
    part = make_part("straight_butt", rng, np.zeros(3), ranges)
    line = resample(part.seam, _CLOUD_STEP_M)
    plates = Scene(tuple((Surface.FIRST_PLATE, plate) for plate in part.plates))
    scene = welded(plates, [lay_bead(part, line, Deposit.draw(rng, 0.003))])
    offsets = np.arange(-_CLOUD_REACH_M, _CLOUD_REACH_M, _CLOUD_STEP_M)[:, None, None]
    hits = scene.cast((line + offsets * np.cross(tangents(line), _UP) + _UP).reshape(-1, 3), -_UP)
    points = rng.normal(hits.points[hits.surface >= 0], _CLOUD_NOISE_M)
    PointCloud.from_xyz_points(1000 * points).save(path)
    return path


def _grade(path: Path) -> list[object]:
    return [*grade_cloud(path, 1, "C", 5, None)]


def grade(bench: Bench) -> Iterator[Timing]:
    """From a cloud's file to its bead's level, beside the time that the laser's pass takes."""
    speed_mm_s = Cell.load().settings.laser.scan_speed_mm_s
    for length_mm in (100 * scale for scale in bench.scales):
        path = write_bead_cloud(bench.folder / "bead.pcd", length_mm, bench.seed)
        (ours,) = bench.calls(f"{length_mm / 1000:g} m", partial(_grade, path))
        yield from (ours, real_time(ours, "the laser's pass", length_mm / speed_mm_s))
        yield bench.command(ours.input, "grade", path, "--thickness", 5)
