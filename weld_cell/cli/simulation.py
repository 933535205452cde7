"""One simulated job, for ``weld demo``."""

from argparse import Namespace

from weld_cell.bag import write_bag
from weld_cell.cli.output import Output
from weld_cell.demo import Scenario, simulate, summary
from weld_cell.record import job_folder
from weld_cell.report import write_report
from weld_core.errors import Refusal
from weld_core.program import Program
from weld_perception.segmenter import Segmenter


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
