"""A measured bead's quality level along its seam, and the verdict that follows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import binary_opening

from weld_core.cell import QualityLevel
from weld_core.curves import runs
from weld_core.geometry import Array
from weld_inspection.laser.iso5817 import LEVELS, Rule, rules
from weld_inspection.laser.sizes import Measured
from weld_inspection.laser.surface import STATION_M, medians
from weld_inspection.verdicts import Result, Verdict

END_MM = 4  # over which a bead starts, or ends in its crater
_CORNER_MM = 10  # within which the laser's line runs along the other leg's bead
_MAX_UNSEEN_MM, _MIN_SEEN = 3, 0.95

Numbers = list[float | None]


@dataclass(frozen=True)
class Requirement:
    """What a weld must meet, and the nominal sizes that its limits depend on."""

    level: QualityLevel
    thickness_mm: float
    throat_mm: float


class Finding(Result):
    """A stretch that misses the required level. Places are from the seam's start."""

    imperfection: str
    from_mm: int
    to_mm: int
    text: str


class Section(Result):
    """A sample cross-section with its toes and its plates' lines, as (x, z) in millimetres."""

    at_mm: int
    x_mm: list[float]
    z_mm: Numbers
    toes_mm: list[Numbers]
    faces_mm: list[Numbers]


class Grading(Result):
    """A bead, as the laser found it.

    Attributes:
        verdict: ``nok`` if there is a finding, else ``review`` if too much was unseen.
        reason: Why it is not ``ok``.
        required: The level that was asked for.
        level: The best of `LEVELS` that all of the seen bead meets; None if none was seen.
        levels: That at each millimetre along the seam; None where it is not graded.
        by_imperfection: The level that each imperfection alone allows.
        seen: The share of the seam, without its ends, that was seen from plate to plate.
        findings: By how far along they are.
        sizes: At each millimetre, with their units in their names.
        sections: Four, among which are those of the first findings.
    """

    verdict: Verdict
    reason: str
    required: QualityLevel
    level: str | None
    levels: list[str | None]
    by_imperfection: dict[str, str]
    seen: float
    findings: list[Finding]
    sizes: dict[str, Numbers]
    sections: list[Section]

    @property
    def typical(self) -> dict[str, float | None]:
        """The median of each size."""
        return {
            name: float(np.median(known)) if (known := [v for v in each if v is not None]) else None
            for name, each in self.sizes.items()
        }


def _numbers(values: Array) -> Numbers:
    return [None if np.isnan(value) else value for value in values.round(3).tolist()]


def in_shop_units(sizes: Mapping[str, Array]) -> dict[str, Array]:
    """Sizes in millimetres and degrees, as the standard has them."""
    return {
        name: np.degrees(values) if name == "toe_angle" else 1000 * values
        for name, values in sizes.items()
    }


def with_unit(name: str) -> str:
    """A size's name in `Grading`."""
    return f"{name}_deg" if name == "toe_angle" else f"{name}_mm"


def _steadied(values: Array) -> Array:
    """The median of five stations, since one false return can spoil two of them."""
    fives = sliding_window_view(np.pad(values, 2, constant_values=np.nan), 5)
    known = np.isfinite(fives)
    return medians(fives, known & known[:, 2:3] & (known.sum(axis=1, keepdims=True) > 2))


def _findings(rule: Rule, required: int) -> Iterator[Finding]:
    unit, limits = "°" if rule.angle else " mm", np.broadcast_to(rule.limits, rule.past.shape)
    for start, stop in runs(rule.levels > required).tolist():
        at = start + rule.past[required, start:stop].argmax()
        allowed = f"the limit is {limits[required, at]:.2f}{unit}"
        if rule.past[required, at] <= 0:
            allowed = "it is too long to count as short"
        text = f"{rule.name} ({rule.number}) of {rule.values[at]:.2f}{unit}, where {allowed}"
        yield Finding(imperfection=rule.name, from_mm=start, to_mm=stop, text=text)


def _section(bead: Measured, station: int) -> Section:
    x, toes = bead.surface.resolution.across, 1000 * bead.toes[:, station]
    some = slice(None, None, len(x) // 200 + 1)
    lines = 1000 * bead.plates.lines(x[[0, len(x) // 2, -1]])[:, station]
    return Section(
        at_mm=station,
        x_mm=(1000 * x[some]).round(3).tolist(),
        z_mm=_numbers(1000 * bead.surface.heights[station, some]),
        toes_mm=[_numbers(toes.real), _numbers(toes.imag)],
        faces_mm=[_numbers(lines[0, :2]), _numbers(lines[1, 1:])],
    )


def _doubt(unseen: Array, share_seen: float) -> str:
    start, stop = max(runs(unseen).tolist(), key=np.ptp, default=(0, 0))
    if stop - start > _MAX_UNSEEN_MM:
        return f"the bead could not be measured from {start} to {stop} mm"
    return f"only {share_seen:.0%} of the bead could be measured" * (share_seen < _MIN_SEEN)


def grade(bead: Measured, requirement: Requirement, corners: Sequence[float] = ()) -> Grading:
    """Grade a bead. ``corners`` are the metres along its seam at which that turns sharply."""
    along = np.arange(len(bead.seen))
    inside = np.minimum(along, along[::-1]) >= END_MM
    clear = inside & (np.abs(along - np.c_[[*corners]] / STATION_M) > _CORNER_MM).all(axis=0)
    # A part-seen section gives the least that a size can be, so it must not outvote whole ones.
    voters = clear, clear & bead.seen
    sizes = {
        name: np.fmax(*(_steadied(np.where(each, values, np.nan)) for each in voters))
        for name, values in in_shop_units(bead.sizes).items()
    }
    # The ends of a bead shade most of a short skip between them.
    missing = bead.missing & binary_opening((bead.missing | ~bead.seen) & clear, np.ones(3))
    seen = missing | (bead.seen & np.isfinite(sizes["width"]))
    limits = [*rules(sizes, requirement.thickness_mm, requirement.throat_mm)]
    levels = np.max([(len(LEVELS) - 1) * missing, *(rule.levels for rule in limits)], axis=0)
    findings = [
        each for rule in limits for each in _findings(rule, LEVELS.index(requirement.level))
    ]
    findings += [
        Finding(imperfection="missing bead", from_mm=start, to_mm=stop, text="no bead on the joint")
        for start, stop in runs(missing).tolist()
    ]
    findings.sort(key=lambda each: each.from_mm)

    share_seen = float(seen.sum() / max(inside.sum(), 1))
    reason = _doubt(inside & ~seen, share_seen)
    if findings:
        first, others = findings[0], len(findings) - 1
        reason = f"from {first.from_mm} to {first.to_mm} mm, {first.text}"
        reason += f", and {others} more" * bool(others)
    worth_seeing = [(each.from_mm + each.to_mm) // 2 for each in findings[:3]]
    worth_seeing += np.linspace(0, along[-1], 9, dtype=int)[1::2].tolist()
    return Grading(
        verdict="nok" if findings else "review" if reason else "ok",
        reason=reason,
        required=requirement.level,
        level=LEVELS[levels.max()] if seen.any() or findings else None,
        levels=[
            LEVELS[level] if whole or level > 0 else None
            for level, whole in zip(levels, seen, strict=True)
        ],
        by_imperfection={rule.name: LEVELS[rule.levels.max()] for rule in limits if seen.any()},
        seen=round(share_seen, 3),
        findings=findings,
        sizes={with_unit(name): _numbers(values) for name, values in sizes.items()},
        sections=[
            _section(bead, station) for station in sorted([*dict.fromkeys(worth_seeing)][:4])
        ],
    )
