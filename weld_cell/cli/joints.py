"""``weld evaluate joints``, on hostile simulated profiles."""

from argparse import Namespace
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from weld_cell.cli.output import Output, Row
from weld_core.profile import JOINTS
from weld_sim.hostile import hostile_profile
from weld_sim.sections import SECTIONS
from weld_tracking.fitting import fit_joint
from weld_tracking.joint import Joint

_BANDS = (0.0, 0.6, 0.8, 1.001)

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
