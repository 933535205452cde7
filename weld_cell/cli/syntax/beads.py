"""Commands that judge finished beads, or teach a model to."""

from pathlib import Path

from weld_cell.cli.syntax.common import DEFAULT, AddOption, Commands, at_least, positive


def _learning_options(add: AddOption) -> None:
    add("folder", type=Path, metavar="DIR", help="holds ok/, nok/ and perhaps groups.csv")
    about = "a DINOv2, by its name on the Hugging Face Hub or as a folder (default: %(default)s)"
    add("--backbone", default="facebook/dinov2-with-registers-base", metavar="NAME", help=about)


def declare(commands: Commands) -> None:
    """Add them."""
    add = commands.add("inspect", "inspection.inspect", "judge photos of beads")
    add("files", type=Path, nargs="+", metavar="IMAGE")
    add("--model", type=Path, metavar="FILE", help="from `weld train beads`")

    add = commands.add("grade", "inspection.grade", "grade the beads in point clouds by ISO 5817")
    add("files", type=Path, nargs="+", metavar="PCD")
    add("--thickness", type=positive, required=True, metavar="MM", help="of the thinner plate")
    add("--throat", type=positive, metavar="MM", help="the nominal one, for a fillet weld")
    add("--level", type=str.upper, choices=("B", "C", "D"), default="C", help=DEFAULT)
    add("--scale", type=positive, default=1.0, metavar="MM", help="the file's unit (default: 1 mm)")
    add("--out", type=Path, metavar="DIR", help="a new folder, for a picture of each bead")

    add = commands.add("train beads", "bead_models.train", "learn to judge a shop's beads")
    _learning_options(add)
    add("--out", type=Path, required=True, metavar="FILE", help="the new model")

    add = commands.add("evaluate beads", "bead_models.compare", "compare ours with the paper's")
    _learning_options(add)
    add("--only", choices=("ours", "paper"), help="default: both")
    about = "each deals the groups into other folds; the paper's models get the first"
    add("--seeds", type=at_least(0), nargs="+", default=[0], metavar="N", help=about)
    add("--epochs", type=at_least(1), default=12, help="of the paper's CNNs (default: 12)")
    add("--out", type=Path, metavar="DIR", help="a new folder, for the ROC curves")

    add = commands.add("evaluate grading", "trials.grading", "grade simulated beads")
    add("--beads", type=at_least(1), default=420, metavar="N", help=DEFAULT)
    add("--first-seed", type=at_least(0), default=10000, metavar="N", help=DEFAULT)
