"""Many simulated jobs, and their figures."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from weld_cell.demo import Scenario, simulate, summary
from weld_cell.workers import in_workers
from weld_perception.segmenter import Segmenter

_segmenter = cache(partial(Segmenter, threads=1))


def _job(model: Path | None, scenario: Scenario) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        return summary(scenario, simulate(scenario, _segmenter(model), Path(folder)).record)


def run_campaign(scenarios: Sequence[Scenario], model: Path | None) -> Iterator[dict[str, Any]]:
    """Run the jobs on all cores, yielding each one's `summary` in order."""
    return in_workers(partial(_job, model), scenarios)


def combine(name: str, jobs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Figures over jobs, each with equal weight. Any refusal counts as coverage 0."""

    def over(field: str, statistic: str, power: int = 1) -> dict[str, float | None]:
        known = [job[field] for job in jobs if job[field]["max"] is not None]
        if not known:
            return {statistic: None, "max": None}
        typical = np.mean([each[statistic] ** power for each in known]) ** (1 / power)
        return {statistic: round(float(typical), 4), "max": max(each["max"] for each in known)}

    return {
        "part": name,
        "jobs": len(jobs),
        "refused": sum(job["status"] != "done" for job in jobs),
        "camera_offset_mm": over("camera_offset_mm", "mean"),
        "weld_error_mm": over("weld_error_mm", "rms", power=2),
        "coverage": round(
            float(np.mean([job["coverage"] * (job["status"] == "done") for job in jobs])), 4
        ),
    }
