"""``weld track``."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from weld_cell.cli.output import Output, Row
from weld_core.errors import BadInput
from weld_core.files import claim_file
from weld_core.profile import Profile
from weld_tracking.fitting import fit_joint
from weld_tracking.joint import Joint, NoJoint
from weld_tracking.profile_files import Scaling, read_profiles

_NOTHING = dict.fromkeys(("kind", "center_m", "gap_m", "mismatch_m", "faces", "normal"))
_PLOTTED = 12

Fit = tuple[int, Profile, Joint | NoJoint]


def _pair(point: complex) -> list[float]:
    return [round(point.real, 8), round(point.imag, 8)]


def _line(fit: Joint | NoJoint) -> Row:
    if isinstance(fit, NoJoint):
        return {"found": False, **_NOTHING, "confidence": 0.0, "reason": fit.reason}
    return {
        "found": True,
        "kind": fit.kind,
        "center_m": _pair(fit.center),
        "gap_m": round(fit.gap, 8),
        "mismatch_m": None if fit.mismatch is None else round(fit.mismatch, 8),
        "faces": [*map(_pair, fit.faces)],
        "normal": _pair(fit.normal),
        "confidence": round(fit.confidence, 3),
        "reason": None,
    }


def _plotting(fits: Iterator[Fit], path: Path) -> Iterator[Fit]:
    """Pass fits on, and then draw some that are spread evenly over all of them."""
    from weld_cell import charts  # Matplotlib takes longer to load than a small table to track

    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadInput(f"{path}: a plot's name must end in .png, .svg or .pdf")
    claim_file(path)
    kept, every = [], 1
    for fit in fits:
        if fit[0] % every == 0:
            kept.append(fit)
        if len(kept) > 2 * _PLOTTED:
            kept, every = kept[::2], 2 * every
        yield fit
    chosen = np.unique(np.linspace(0, len(kept) - 1, _PLOTTED).round().astype(int))
    charts.fits([kept[index] for index in chosen]).savefig(path)


def track(args: Namespace, output: Output) -> None:
    """Print each profile's joint as JSON, or a table of medians for each outcome."""
    scaling = Scaling(args.x_scale, args.z_scale, args.invalid)
    profiles = enumerate(read_profiles(args.file, scaling, topic=args.topic))
    fits = ((index, profile, fit_joint(profile, args.joint)) for index, profile in profiles)
    outcomes: dict[str, list[tuple[float, ...]]] = {}
    for index, _, fit in _plotting(fits, args.plot) if args.plot else fits:
        if args.json:
            output.detail({"index": index, **_line(fit)})
        elif isinstance(fit, Joint):
            outcomes.setdefault(fit.kind, []).append((fit.center.real, fit.center.imag, fit.gap))
        else:
            outcomes.setdefault(f"no joint: {fit.reason}", []).append(())
    for outcome, sizes in sorted(outcomes.items(), key=lambda entry: -len(entry[1])):
        medians = (1000 * np.median(sizes, axis=0)).tolist() if sizes[0] else [None] * 3
        named = zip(("median_x_mm", "median_z_mm", "median_gap_mm"), medians, strict=True)
        output.result({"profiles": len(sizes), **dict(named), "outcome": outcome})
