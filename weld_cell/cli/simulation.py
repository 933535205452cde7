"""``weld demo`` and ``weld evaluate campaign``."""

from argparse import Namespace

from weld_cell.bag import write_bag
from weld_cell.campaign import combine, run_campaign
from weld_cell.cli.output import Output
from weld_cell.demo import Scenario, simulate, summary
from weld_cell.record import job_folder
from weld_cell.report import write_report
from weld_core.errors import Refusal
from weld_core.program import Program
from weld_perception.segmenter import Segmenter
from weld_sim.parts import PARTS


def demo(args: Namespace, output: Output) -> None:
    """Run one simulated job, and write its record, report and bag."""
    scenario = Scenario(
        args.part,
        args.seed,
        args.arm,
        not args.no_correction,
        args.fault,
        args.planner,
        not args.dry_run,
        args.calibrate,
        args.defect,
        args.bead_model,
        args.placement,
        Program.load(args.program) if args.program else None,
    )
    segmenter = Segmenter(args.model)
    folder = job_folder(args.out, f"{args.part}-{args.seed}")
    run = simulate(scenario, segmenter, folder, output.status)
    files = {"report": str(write_report(folder)), "bag": str(write_bag(run, folder))}
    output.result(summary(scenario, run.record) | files)
    if run.record.status != "done":
        raise Refusal(run.record.reason)


def campaign(args: Namespace, output: Output) -> None:
    """Print each job, and then the figures for each part and for all."""
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    scenarios = [
        Scenario(p, s, args.arm, not args.no_correction, calibrating=args.calibrate)
        for p in PARTS
        for s in seeds
    ]
    jobs = []
    for job in output.progress(run_campaign(scenarios, args.model), len(scenarios), "Welding"):
        jobs.append(job)
        output.detail(job)
        if job["reason"]:
            output.status(f"{job['part']} seed {job['seed']}: {job['reason']}")
    for part in PARTS:
        output.result(combine(part, [job for job in jobs if job["part"] == part]))
    output.result(combine("all", jobs))
