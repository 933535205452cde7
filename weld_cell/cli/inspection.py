"""``weld inspect`` and ``weld grade``."""

from argparse import Namespace
from pathlib import Path

from weld_cell.cli.output import Output
from weld_core.errors import BadInput
from weld_core.files import claim_file, claim_folder
from weld_core.image_files import read_photo
from weld_inspection.photos.model import HOW_TO_TRAIN, BeadModel


def inspect(args: Namespace, output: Output) -> int:
    """Print each photo's verdict."""
    if args.model is None:
        raise BadInput(f"{HOW_TO_TRAIN}; then give that file as --model")
    model = BeadModel(args.model)

    def judge(path: Path) -> None:
        output.result({"image": str(path), **model(read_photo(path)).model_dump()})

    return output.batch(args.files, judge)


def grade(args: Namespace, output: Output) -> int:
    """Print the grading of each bead in each cloud."""
    from weld_cell.cloud_beads import grade_cloud  # `weld inspect` need not load the tracer

    out = args.out and claim_folder(args.out)

    def measure(path: Path) -> None:
        found = grade_cloud(path, args.scale, args.level, args.thickness, args.throat)
        for number, (seam, bead) in enumerate(found, 1):
            row = {"cloud": str(path), "bead": number, "kind": seam.kind}
            row |= {"length_mm": round(1000 * seam.length), "seen": bead.seen}
            row |= {name: bead.typical[name] for name in ("width_mm", "excess_mm")}
            row |= {"level": bead.level, "verdict": bead.verdict, "reason": bead.reason}
            output.result(row | bead.typical | bead.model_dump(exclude={"sections"}), row)
            if out:
                from weld_cell.bead_charts import grading_figure

                grading_figure(bead).savefig(claim_file(out / f"{path.stem}_{number}.png"))

    return output.batch(args.files, measure)
