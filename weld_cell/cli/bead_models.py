"""``weld train beads`` and ``weld evaluate beads``, which need the ``train`` extra."""

from argparse import Namespace
from collections.abc import Iterator

from weld_cell.cli.learning import train_extra
from weld_cell.cli.output import Output, Row
from weld_core.errors import BadInput
from weld_core.files import claim_file, claim_folder
from weld_core.geometry import Array
from weld_inspection.photos.examples import Examples
from weld_inspection.photos.features import Extractor
from weld_inspection.photos.model import save_model

with train_extra():
    from weld_inspection.paper.comparison import experiments
    from weld_inspection.photos import scores
    from weld_inspection.photos.backbone import export_backbone
    from weld_inspection.photos.folds import grouped_folds
    from weld_inspection.photos.learning import Lesson, cross_validate, learn


def _lesson(examples: Examples, backbone: str, output: Output) -> tuple[bytes, Lesson]:
    grouped_folds(examples.bad, examples.groups)  # which may refuse, and had better do so now
    output.status(f"exporting {backbone}")
    network = export_backbone(backbone)
    return network, Lesson.of(examples, Extractor(network), output.progress)


def train(args: Namespace, output: Output) -> None:
    """Save a model, and print how such models do on groups that they have not seen."""
    claim_file(args.out)
    examples = Examples.open(args.folder)
    network, lesson = _lesson(examples, args.backbone, output)
    save_model(args.out, network, *learn(lesson))
    row = {"model": str(args.out), "photos": len(lesson.bad), "groups": len({*lesson.groups})}
    try:
        verdicts = cross_validate(lesson)
        row |= scores.two_way_scores(lesson.bad, scores.chances_of(verdicts))
        row |= scores.three_way_scores(lesson.bad, verdicts)
    except BadInput as error:
        output.problem(f"the model is saved, but it could not be scored: in one fold, {error}")
    output.result(row)


def _contenders(
    examples: Examples, args: Namespace, output: Output
) -> Iterator[tuple[str, Array, Row]]:
    if args.only != "paper":
        lesson = _lesson(examples, args.backbone, output)[1]
        for seed in args.seeds:
            verdicts = cross_validate(lesson, seed)
            shares = scores.three_way_scores(lesson.bad, verdicts)
            yield f"ours, seed {seed}", scores.chances_of(verdicts), shares
    if args.only != "ours":
        folds = grouped_folds(examples.bad, examples.groups, args.seeds[0])
        photos = output.progress(examples.photos(), len(examples.paths), "Segmenting")
        for name, chances in experiments(photos, examples.bad, folds, args.epochs):
            output.status(f"tried {name}")
            yield name, chances, {"good_welds": None, "bad_welds": None}


def compare(args: Namespace, output: Output) -> None:
    """Print each model's scores by grouped cross-validation."""
    examples, curves = Examples.open(args.folder), {}
    out = args.out and claim_folder(args.out)
    for name, chances, shares in _contenders(examples, args, output):
        row = {"model": name} | scores.two_way_scores(examples.bad, chances) | shares
        curves[name] = false_alarms, recall = scores.roc(examples.bad, chances)
        curve = {"false_positive_rate": false_alarms.tolist(), "recall": recall.tolist()}
        output.result(row | {"roc": curve}, row)
    if out:
        from weld_cell.bead_charts import roc_figure

        roc_figure(curves).savefig(out / "roc.png")
