"""``weld evaluate faults``, ``placements`` and ``grading``: one stage each, on many seeds."""

from argparse import Namespace

from weld_cell import bead_trials, fault_campaign
from weld_cell.cli.output import Output
from weld_cell.placements import REGIONS, Placement, tally, try_placements
from weld_core.cell import Cell
from weld_core.errors import Refusal
from weld_sim.faults import KINDS


def faults(args: Namespace, output: Output) -> None:
    """Print each job, and then the counts for each fault. Any failure is a refusal."""
    seeds, jobs = range(args.first_seed, args.first_seed + args.jobs), []
    tried = fault_campaign.try_faults(seeds, guarded=not args.no_guard)
    for job in output.progress(tried, args.jobs, "Welding"):
        jobs.append(job)
        output.detail(job)
        for failure in job["failures"]:
            output.status(f"seed {job['seed']}, {job['fault'] or 'no fault'}: {failure}")
    for kind in (None, *KINDS):
        if some := [job for job in jobs if job["fault"] == kind]:
            output.result(fault_campaign.tally(kind or "none", some))
    output.result(total := fault_campaign.tally("all", jobs))
    if total["failed"]:
        raise Refusal(f"{total['failed']} of {len(jobs)} jobs ended badly")


def placements(args: Namespace, output: Output) -> None:
    """Print each placement, and then the figures for each region."""
    seeds = range(args.first_seed, args.first_seed + args.count)
    wanted = [Placement(region, seed) for region in REGIONS for seed in seeds]
    lines = []
    for line in output.progress(try_placements(wanted), len(wanted), "Planning"):
        lines.append(line)
        output.detail(line)
        if fault := line["reason"] or (line["touches"] and "it touches the true scene"):
            output.status(f"{line['region']}, seed {line['seed']}, {line['part']}: {fault}")
    for region in REGIONS:
        output.result(tally(region, [line for line in lines if line["region"] == region]))


def grading(args: Namespace, output: Output) -> None:
    """Print each bead, then the errors of each size, and then the counts."""
    window, trials, scores = Cell.load().settings.laser, [], []
    seeds = range(args.first_seed, args.first_seed + args.beads)
    for seed in output.progress(seeds, args.beads, "Grading"):
        trials.append(trial := bead_trials.run_trial(seed, window))
        scores.append(bead_trials.score_trial(trial))
        output.detail({"seed": seed} | scores[-1])
    for name, is_lap in (("all but laps", False), ("laps", True)):
        some = [each for each in trials if (each.part == "lap") == is_lap]
        for row in bead_trials.tally_sizes(some):
            output.result({"joints": name} | row)
    output.detail(counts := bead_trials.tally_verdicts(scores))
    output.status(", ".join(f"{name.replace('_', ' ')}: {n}" for name, n in counts.items()))
