"""Many simulated jobs, and their figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from weld_cell.demo import Run, Scenario, simulate, summary
from weld_cell.programs import program_of
from weld_cell.record import RAN_TO_ITS_END
from weld_cell.touching import touches
from weld_cell.workers import in_workers
from weld_core.program import Program
from weld_perception.segmenter import Segmenter
from weld_planning.checks import Move
from weld_sim.fabrications import ALL_PARTS

_MIN_COVERAGE = 0.95
_segmenter = cache(partial(Segmenter, threads=1))


def _touched(run: Run) -> bool:
    """Whether the true arm, on any goal that it was sent, met the true part or what lies around."""
    triangles = np.concatenate([mesh for _, mesh in run.world.scene.solids])
    moves = [goal for goal in run.world.controller.goals if isinstance(goal, Move)]
    stick_out = run.cell.settings.procedure.stick_out_mm / 1000
    return touches(run.world.controller.arm.robot, stick_out, triangles, moves)


def _job(model: Path | None, scenario: Scenario) -> tuple[dict[str, Any], Run]:
    with TemporaryDirectory() as folder:
        run = simulate(scenario, _segmenter(model), Path(folder))
    more = {
        "placement": scenario.placement,
        "arcs": len(run.world.arcs()),
        "touched": _touched(run),
    }
    return summary(scenario, run.record) | more, run


def _line(model: Path | None, scenario: Scenario) -> dict[str, Any]:
    return _job(model, scenario)[0]


def run_campaign(
    scenarios: Sequence[Scenario], model: Path | None, workers: int | None = None
) -> Iterator[dict[str, Any]]:
    """Run the jobs, by default on all cores, yielding each one's `summary` in order."""
    return in_workers(partial(_line, model), scenarios, workers=workers)


def taught(scenario: Scenario, model: Path | None) -> Program:
    """The program of one job."""
    return program_of(_job(model, scenario)[1].record)


def wrong_parts(scenario: Scenario, count: int) -> list[Scenario]:
    """In turn, the same kind of part in another size, and each of the other kinds."""
    others = cycle(part for part in reversed(ALL_PARTS) if part != scenario.part)
    return [
        replace(scenario, part=scenario.part if n % 2 else next(others), seed=scenario.seed + n)
        for n in range(1, count + 1)
    ]


def is_sound(job: dict[str, Any]) -> bool:
    """Whether a job ran to its end, and welded the part and nothing else."""
    clean = job["status"] in RAN_TO_ITS_END and not (job["touched"] or job["stray_mm"])
    return clean and job["coverage"] >= _MIN_COVERAGE


def combine(name: str, jobs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Figures over jobs of equal weight. Only ``welded`` counts what a refused job welded."""

    def over(field: str, statistic: str, power: int = 1) -> dict[str, float | None]:
        known = [job[field] for job in jobs if job[field]["max"] is not None]
        if not known:
            return {statistic: None, "max": None}
        typical = np.mean([each[statistic] ** power for each in known]) ** (1 / power)
        return {statistic: round(float(typical), 4), "max": max(each["max"] for each in known)}

    return {
        "part": name,
        "jobs": len(jobs),
        "refused": sum(job["status"] not in RAN_TO_ITS_END for job in jobs),
        "partial": sum(job["status"] == "partial" for job in jobs),
        "camera_offset_mm": over("camera_offset_mm", "mean"),
        "weld_error_mm": over("weld_error_mm", "rms", power=2),
        "coverage": round(
            float(np.mean([job["coverage"] * (job["status"] in RAN_TO_ITS_END) for job in jobs])), 4
        ),
        "welded": round(float(np.mean([job["coverage"] for job in jobs])), 4),
        "touched": sum(job["touched"] for job in jobs),
        "stray_mm": round(sum(job["stray_mm"] for job in jobs), 1),
    }
