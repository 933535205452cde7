"""``weld evaluate joints`` and ``weld bench track``, both on hostile simulated profiles."""

import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from skimage.measure import LineModelND, ransac

from weld_cell.cli.main import main
from weld_cell.cli.output import Output, Row
from weld_core.geometry import Array
from weld_core.profile import JOINTS, Profile
from weld_sim.hostile import hostile_profile
from weld_sim.sections import SECTIONS
from weld_tracking.fitting import fit_joint
from weld_tracking.joint import Joint

_BANDS = (0.0, 0.6, 0.8, 1.001)
_PEER_PROFILES = 30

Outcome = tuple[str, Joint | None, complex]
"""A section's name, the joint that was found in it, and its true centre."""


def _outcome(name: str, seed: int, hide_edges: bool) -> Outcome:
    profile, truth = hostile_profile(name, seed, hide_edges=hide_edges)
    fit = fit_joint(profile)
    return name, fit if isinstance(fit, Joint) else None, truth


def _figures(title: str, outcomes: Sequence[Outcome]) -> Row:
    """Whatever is found where there is no joint counts as over 0.5 mm off."""
    found = [(name, joint, truth) for name, joint, truth in outcomes if joint]
    errors = 1000 * np.array([abs(joint.center - truth) for _, joint, truth in found])
    known = errors[np.isfinite(errors)]
    median, p95 = np.percentile(known, (50, 95)).round(4).tolist() if len(known) else (None, None)
    return {
        "section": title,
        "profiles": len(outcomes),
        "found": len(found),
        "named_rightly": sum(joint.kind == name for name, joint, _ in found),
        "median_mm": median,
        "p95_mm": p95,
        "within_0.1_mm": int(np.sum(known <= 0.1)),
        "over_0.5_mm": len(found) - int(np.sum(known <= 0.5)),
    }


def evaluate(args: Namespace, output: Output) -> None:
    """Print the figures for each section, for all joints, and for each band of confidence."""
    seeds, outcomes = range(args.first_seed, args.first_seed + args.count), []
    for name in output.progress(SECTIONS, len(SECTIONS), "Fitting"):
        outcomes += [_outcome(name, seed, args.hide_edges) for seed in seeds]
        output.result(_figures(name, outcomes[-args.count :]))
    output.result(_figures("all joints", [each for each in outcomes if each[0] in JOINTS]))
    for low, high in pairwise(_BANDS):
        band = [each for each in outcomes if each[1] and low <= each[1].confidence < high]
        output.result(_figures(f"confidence {low:.1f} to {high:.1f}", band))


def _peer_lines(profile: Profile, stride: int) -> list[Array]:
    """Two lines, the least that any joint needs, from scikit-image's RANSAC."""
    points = np.column_stack([profile.x, profile.z])[np.isfinite(profile.z)][::stride]
    lines: list[Array] = []
    while len(lines) < 2 and len(points) > 2:
        inliers = ransac(points, LineModelND, 2, 6e-5, stop_probability=0.99, rng=0)[1]
        lines.append(points[inliers])
        points = points[~inliers]
    return lines


def _rate(work: Callable[[], object], count: int) -> int:
    """Profiles for each second of CPU time, in the best of three runs."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return round(count / min(seconds))


def _write_table(path: Path, profiles: list[Profile]) -> None:
    x = np.linspace(-10.5, 10.5, len(profiles[0].z))
    with path.open("w") as file:
        for row in (x, *(1000 * profile.z for profile in profiles)):
            print(",".join(map("{:.4f}".format, row.tolist())).replace("nan", ""), file=file)


def _track(path: Path) -> None:
    with redirect_stdout(StringIO()):
        main(["track", str(path), "--json"])


def bench(args: Namespace, output: Output) -> None:
    """Time the fit in memory, the whole command on a table, and the peer."""
    kinds = output.progress(range(args.count), args.count, "Drawing")
    profiles = [hostile_profile(JOINTS[seed % len(JOINTS)], seed)[0] for seed in kinds]
    few = profiles[:_PEER_PROFILES]

    def report(method: str, work: Callable[[], object], count: int = args.count) -> None:
        output.result({"method": method, "profiles_per_s": _rate(work, count)})

    report("fit_joint, auto, in memory", lambda: [*map(fit_joint, profiles)])
    with TemporaryDirectory() as folder:
        _write_table(table := Path(folder) / "profiles.csv", profiles)
        report("weld track --json, from a table", partial(_track, table))
    for stride, which in ((1, "all points"), (8, "every eighth point")):
        work = partial(lambda step: [_peer_lines(each, step) for each in few], stride)
        report(f"scikit-image RANSAC, two lines, {which}", work, len(few))
