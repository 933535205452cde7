"""``weld track``."""

from argparse import Namespace

import numpy as np

from weld_cell.cli.output import Output, Row
from weld_tracking.fitting import fit_joint
from weld_tracking.joint import Joint, NoJoint
from weld_tracking.profile_files import Scaling, read_profiles

_NOTHING = dict.fromkeys(("kind", "center_m", "gap_m", "mismatch_m"))


def _line(fit: Joint | NoJoint) -> Row:
    if isinstance(fit, NoJoint):
        return {"found": False, **_NOTHING, "confidence": 0.0, "reason": fit.reason}
    return {
        "found": True,
        "kind": fit.kind,
        "center_m": [round(fit.center.real, 8), round(fit.center.imag, 8)],
        "gap_m": round(fit.gap, 8),
        "mismatch_m": None if fit.mismatch is None else round(fit.mismatch, 8),
        "confidence": round(fit.confidence, 3),
        "reason": None,
    }


def track(args: Namespace, output: Output) -> None:
    """Print each profile's joint as JSON, or a table of medians for each outcome."""
    scaling = Scaling(args.x_scale, args.z_scale, args.invalid)
    outcomes: dict[str, list[tuple[float, ...]]] = {}
    for index, profile in enumerate(read_profiles(args.file, scaling, topic=args.topic)):
        fit = fit_joint(profile, args.joint)
        output.detail({"index": index, **_line(fit)})
        if args.json:
            continue
        if isinstance(fit, Joint):
            outcomes.setdefault(fit.kind, []).append((fit.center.real, fit.center.imag, fit.gap))
        else:
            outcomes.setdefault(f"no joint: {fit.reason}", []).append(())
    for outcome, fits in sorted(outcomes.items(), key=lambda entry: -len(entry[1])):
        medians = (1000 * np.median(fits, axis=0)).tolist() if fits[0] else [None] * 3
        sizes = zip(("median_x_mm", "median_z_mm", "median_gap_mm"), medians, strict=True)
        output.result({"profiles": len(fits), **dict(sizes), "outcome": outcome})
