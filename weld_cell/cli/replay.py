"""``weld replay``."""

from argparse import Namespace

import numpy as np

from weld_cell.cli.images import seam_fields
from weld_cell.cli.output import Output, Row
from weld_cell.record import Record, job_folder
from weld_cell.replay.pipeline import Found, Replay
from weld_cell.replay.topics import Wishes
from weld_cell.report import write_report
from weld_core.bags import open_bag
from weld_core.cell import DEFAULT_CELL, Cell
from weld_core.errors import Refusal
from weld_core.program import Program
from weld_perception.segmenter import Segmenter

_FROM_THE_RECORD = {
    "status",
    "reason",
    "scans_s",
    "rescans_s",
    "corrected_m",
    "offsets_m",
    "measured",
}


def _seam(found: Found) -> Row:
    recorded = found.entry.model_dump(include=_FROM_THE_RECORD)
    return seam_fields(found.line, found.seam) | {k: v for k, v in recorded.items() if v}


def _summary(found: Found) -> str:
    entry = found.entry
    words = [entry.kind, entry.status]
    if found.seam is not None:
        words.append(f"{1000 * found.seam.length:.0f} mm")
    if entry.offsets_m:
        sizes = 1000 * np.linalg.norm(entry.offsets_m, axis=1)
        words.append(f"offset {sizes.mean():.2f} mm on average and {sizes.max():.2f} mm at most")
    return ", ".join(words)


def replay(args: Namespace, output: Output) -> None:
    """Find and correct the seams in a bag, and write the record and the report."""
    cell, segmenter = Cell.load(args.cell or DEFAULT_CELL), Segmenter(args.model)
    wishes = Wishes(
        args.color_topic, args.depth_topic, args.info_topic, args.joint_topic, args.profile_topic
    )
    record = Record(model_sha256=segmenter.sha256, cell=cell.settings, replay_of=str(args.bag))
    record.program = Program.load(args.program) if args.program else None
    folder = job_folder(args.out, "replay")
    with open_bag(args.bag) as bag:
        stretch = bag.window(args.start, args.end)
        run = Replay(stretch, wishes, cell, segmenter, record, folder, output.status)
        run.run()
    about = {
        "status": record.status,
        "reason": record.reason or None,
        "calibration": run.calibration,
        "report": str(write_report(folder)),
    }
    output.result(
        about | {"topics": run.topics, "seams": [*map(_seam, run.found)]},
        {f"seam {number}": _summary(each) for number, each in enumerate(run.found, 1)} | about,
    )
    if record.status != "done":
        raise Refusal(record.reason)
