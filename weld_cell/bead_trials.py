"""Simulated beads with seeded defects, scanned, graded, and scored against their true sizes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from scipy.spatial import cKDTree

from weld_core.cell import LaserSettings, QualityLevel
from weld_core.curves import arclength, interpolate, resample, runs, tangents
from weld_core.geometry import Array, dot, pose, pose_from_axes, unit
from weld_core.profile import FILLET_JOINTS
from weld_core.seam import Seam
from weld_inspection.laser.aim import lift_for_bead
from weld_inspection.laser.grading import (
    END_MM,
    Grading,
    Requirement,
    grade,
    in_shop_units,
    with_unit,
)
from weld_inspection.laser.iso5817 import DETECTABLE_MM, LEVELS, rules
from weld_inspection.laser.plates import open_joint
from weld_inspection.laser.sizes import measure_bead
from weld_inspection.laser.surface import STATION_M, Surface, from_profiles
from weld_sim.arm import REPEATABILITY_MM
from weld_sim.beads import Bead, Defect, Deposit, lay_bead
from weld_sim.gocator import SPACING_M, Gocator
from weld_sim.parts import make_part
from weld_sim.ranges import Ranges
from weld_sim.scene import Scene, make_scene
from weld_sim.welded import welded

MUST_FLAG_MM = 0.1
_PARTS = ("straight_butt", "v_groove", "fillet", "lap", "corner", "round_butt")
_SHORT = Ranges(length_mm=(70, 90), bow_mm=(0.3, 0.6), lift_mm=(0, 0.5))
_LONGEST_M = 0.09
_TABLE, _SPOT = (np.array([0.35, -0.6, -0.05]), np.array([1.15, 0.6, 0])), np.array([0.75, 0, 0])
_CAMERA_ERROR_M, _WELD_ERROR_M, _SEAM_ERROR_M = 0.0015, 0.00015, 0.00005
_LASER_TURN_DEG = np.array([15, 5, 10])  # about its x, y and z


def _stations(seam: Seam) -> Array:
    along = STATION_M * np.arange(int(seam.length / STATION_M) + 1)
    return interpolate(along, arclength(seam.points), seam.points)


def true_sizes(bead: Bead, seam: Seam) -> tuple[dict[str, Array], Array]:
    """A bead's sizes in shop units at each station of a seam, and whether they are steady there."""
    apart, nearest = cKDTree(bead.path).query(_stations(seam))
    sizes = {name: values[nearest] for name, values in in_shop_units(bead.sizes).items()}
    return sizes, bead.steady[nearest] & (apart < 0.004)


def size_errors(grading: Grading, bead: Bead, seam: Seam) -> dict[str, Array]:
    """How far each size is from the truth, at the stations where that is steady and it was seen."""
    truth, steady = true_sizes(bead, seam)
    steady &= [level is not None for level in grading.levels]
    errors = {
        with_unit(name): np.abs(np.array(grading.sizes[with_unit(name)], float) - values)[steady]
        for name, values in truth.items()
    }
    return {key: each[np.isfinite(each)] for key, each in errors.items()}


@dataclass(frozen=True)
class Trial:
    """One bead, with the fault that it was given, if any."""

    part: str
    fault: str | None
    seam: Seam
    bead: Bead
    requirement: Requirement
    grading: Grading


def _defect(rng: np.random.Generator, kind: str, sound: Bead, need: Requirement) -> Defect:
    """From 0.15 mm short of its limit to 0.5 mm past it."""
    sizes = {name: np.median(each)[None] for name, each in in_shop_units(sound.sizes).items()}
    limits = {
        rule.name: rule.limits[LEVELS.index(need.level), 0]
        for rule in rules(sizes, need.thickness_mm, need.throat_mm)
    }
    size = max(min(limits.get(kind, 0), 3) + rng.uniform(-0.15, 0.5), 0.1)
    if kind.endswith("throat"):
        size = need.throat_mm + (size if kind == "excess throat" else -size)
    elif kind == "excess metal" and "misalignment" not in sizes:  # a corner's is over its ridge
        size = sizes["width"][0] / 2 + 1.3 * size
    of_the_simulator = {"convexity": "excess", "excess metal": "excess", "asymmetry": "leg"}
    kind = of_the_simulator.get(kind, kind.rpartition(" ")[2])
    return Defect(kind, size / 1000, rng.uniform(0.25, 0.75), rng.uniform(0.004, 0.018))


def _faults(part: str) -> tuple[str | None, ...]:
    either = None, "skip", "undercut"
    if part in FILLET_JOINTS:  # a lap's edge leaves no room for more throat
        return (
            *either,
            "convexity",
            "asymmetry",
            "short throat",
            *["excess throat"] * (part != "lap"),
        )
    return *either, "excess metal", *("underfill", "misalignment") * (part != "corner")


def _laser_poses(rng: np.random.Generator, seam: Seam) -> Array:
    """Along a path that is as wrong as the camera's, with the laser held aslant."""
    frames = pose_from_axes(
        seam.points, seam.normals, np.cross(tangents(seam.points), seam.normals)
    )
    shift = _CAMERA_ERROR_M * rng.uniform(-1, 1, 3)
    shift[2] += _CAMERA_ERROR_M * (seam.kind == "v_groove")  # whose root the camera blurs
    turn = np.radians(_LASER_TURN_DEG * rng.uniform(-1, 1, 3))
    return frames @ pose(shift, turn)


def _scan(rng: np.random.Generator, laser: Gocator, scene: Scene, seam: Seam, at: Array) -> Surface:
    true = pose(rng.normal(0, REPEATABILITY_MM / 1000 / 3**0.5, 3)) @ at
    return from_profiles(seam, [laser.measure(rng, 0.0, scene, each) for each in true], at)


def run_trial(seed: int, window: LaserSettings) -> Trial:
    """The parts take turns, and so do the faults of each."""
    rng, name = np.random.default_rng(seed), _PARTS[seed % len(_PARTS)]
    fault = _faults(name)[seed // len(_PARTS) % len(_faults(name))]
    level = get_args(QualityLevel)[rng.integers(3)]
    need = Requirement(level, int(rng.integers(3, 7)), 2 if name == "lap" else rng.uniform(2, 3))
    ranges = replace(_SHORT, mismatch_mm=(0.6, 1.8)) if fault == "misalignment" else _SHORT
    part = make_part(name, rng, _SPOT, ranges)
    scene = make_scene(rng, part, _TABLE, _SPOT)
    true = Seam(part.seam, part.normals, part.joint)
    true = true.between(0, min(true.length, _LONGEST_M))
    points = resample(true.points, SPACING_M)
    normals = unit(interpolate(arclength(points), arclength(true.points), true.normals))
    seam = Seam(points + rng.normal(0, _SEAM_ERROR_M, 3), normals, part.joint)
    tips = points + rng.normal(0, _WELD_ERROR_M, 3)

    deposit = Deposit.draw(rng, need.throat_mm / 1000)
    bead = lay_bead(part, tips, deposit)
    if fault not in (None, "misalignment"):
        defect = _defect(rng, str(fault), bead, need)
        middle = defect.middle * seam.length / arclength(part.seam)[-1]
        bead = lay_bead(part, tips, deposit, [replace(defect, middle=middle)])
    laser, poses = Gocator.draw(rng, window), _laser_poses(rng, seam)
    before = open_joint(_scan(rng, laser, scene, seam, poses), seam.kind)
    aims = dot(poses[:, :3, 3] - seam.points, normals.mean(axis=0))
    lift = lift_for_bead(before, seam.kind, need.throat_mm / 1000, aims, window.depth_mm / 1000)
    poses[:, :3, 3] += lift * normals.mean(axis=0)
    after = _scan(rng, laser, welded(scene, [bead]), seam, poses)
    return Trial(name, fault, seam, bead, need, grade(measure_bead(after, seam.kind, before), need))


def score_trial(trial: Trial) -> dict[str, Any]:
    """Which true defects were flagged, and which findings are false."""
    need, (truth, _), findings = (
        trial.requirement,
        true_sizes(trial.bead, trial.seam),
        trial.grading.findings,
    )
    required, bare = LEVELS.index(need.level), np.isnan(truth["width"])
    certain, possible = {"missing bead": bare}, {"missing bead": bare}
    for rule in rules(truth, need.thickness_mm, need.throat_mm):
        worse = rule.values + (-3 if rule.angle else 0.99 * DETECTABLE_MM)
        possible[rule.name] = bare | (replace(rule, values=worse).levels > required)
        if not rule.angle:
            certain[rule.name] = rule.past[required] >= MUST_FLAG_MM
    flagged = [
        any(f.imperfection == name and f.from_mm < stop and f.to_mm > start for f in findings)
        for name, where in certain.items()
        for start, stop in END_MM + runs(where[END_MM:-END_MM])
    ]
    false = [
        f
        for f in findings
        if not possible[f.imperfection][max(f.from_mm - 3, 0) : f.to_mm + 3].any()
    ]
    return {
        "part": trial.part,
        "fault": trial.fault,
        "verdict": trial.grading.verdict,
        "sound": not any(where.any() for where in possible.values()),
        "defects": len(flagged),
        "flagged": sum(flagged),
        "false_findings": [each.text for each in false],
    }


def tally_sizes(trials: Sequence[Trial]) -> Iterator[dict[str, Any]]:
    """The errors of each size, over all stations of all beads."""
    errors = [size_errors(each.grading, each.bead, each.seam) for each in trials]
    for name in dict.fromkeys(name for each in errors for name in each):
        pooled = np.concatenate([each.get(name, []) for each in errors])
        if len(pooled):
            figures = np.percentile(pooled, [50, 99, 100]).tolist()
            within = None if name.endswith("_deg") else float(np.mean(pooled <= 0.05))
            row = dict(zip(("median", "p99", "max"), figures, strict=True))
            yield {"size": name, "stations": len(pooled), **row, "within_0.05_mm": within}


def tally_verdicts(scores: Sequence[dict[str, Any]]) -> dict[str, int]:
    """Counts over `score_trial`'s results."""
    return {
        "beads": len(scores),
        "defects": sum(each["defects"] for each in scores),
        "flagged": sum(each["flagged"] for each in scores),
        "defective_but_ok": sum(each["defects"] > 0 and each["verdict"] == "ok" for each in scores),
        "with_false_findings": sum(bool(each["false_findings"]) for each in scores),
        "sound": sum(each["sound"] for each in scores),
        "sound_and_ok": sum(each["sound"] and each["verdict"] == "ok" for each in scores),
    }
