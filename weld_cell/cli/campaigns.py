"""The ``weld evaluate`` commands that weld many parts."""

from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from weld_cell.campaign import combine, is_sound, run_campaign, taught, wrong_parts
from weld_cell.cli.output import Output
from weld_cell.demo import Scenario
from weld_sim.fabrications import FABRICATIONS
from weld_sim.parts import PARTS


def _run(scenarios: list[Scenario], args: Namespace, output: Output) -> list[dict[str, Any]]:
    jobs, running = [], run_campaign(scenarios, args.model, args.workers)
    for job in output.progress(running, len(scenarios), "Welding"):
        jobs.append(job)
        output.detail(job)
        if job["reason"]:
            output.status(f"{job['part']} seed {job['seed']}: {job['reason']}")
    return jobs


def _scenario(args: Namespace, part: str, seed: int) -> Scenario:
    return Scenario(part, seed, args.arm, not args.no_correction, calibrating=args.calibrate)


def _campaign(parts: Collection[str], args: Namespace, output: Output) -> None:
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    jobs = _run([_scenario(args, part, seed) for seed in seeds for part in parts], args, output)
    for part in parts:
        output.result(combine(part, [job for job in jobs if job["part"] == part]))
    output.result(combine("all", jobs))


def campaign(args: Namespace, output: Output) -> None:
    """Print each job, and then the figures for each simple part and for all."""
    _campaign(args.part or PARTS, args, output)


def fabrications(args: Namespace, output: Output) -> None:
    """Likewise for the harder parts."""
    _campaign(args.part or FABRICATIONS, args, output)


def programs(args: Namespace, output: Output) -> None:
    """Teach a program on one placement, and follow it on others and on wrong parts."""
    first = _scenario(args, args.part, args.seed)
    first = replace(first, program=taught(first, args.model))
    wrong = _run(wrong_parts(first, args.wrong), args, output)
    jobs = _run([replace(first, placement=n + 1) for n in range(args.placements)], args, output)
    refused = sum(job["status"] == "refused" and not job["arcs"] for job in wrong)
    counts = {"sound": sum(map(is_sound, jobs)), "wrong": len(wrong), "wrong_refused": refused}
    output.result(combine(args.part, jobs) | counts)
