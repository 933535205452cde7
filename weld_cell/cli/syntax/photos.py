"""Commands that find seams in photos, or teach a network to."""

from pathlib import Path

from weld_cell.cli.syntax.common import DEFAULT, AddOption, Commands, at_least, model_option
from weld_perception.networks import EXPORTABLE, NETWORKS


def _depth_options(add: AddOption) -> None:
    add("--depth", type=Path, metavar="PNG", help="16-bit millimetres, aligned to colour")
    add("--camera-info", type=Path, metavar="YAML", help="the ROS calibration; goes with --depth")


def _seams_option(add: AddOption) -> None:
    about = "the labels that mark a seam, where there are others too"
    add("--seams", nargs="+", default=(), metavar="LABEL", help=about)


def _finding(commands: Commands) -> None:
    add = commands.add("segment", "images.segment", "find seams in photos")
    add("files", type=Path, nargs="+", metavar="IMAGE")
    _depth_options(add)
    model_option(add)
    add("--out", type=Path, metavar="DIR", help="save each mask and overlay here")

    add = commands.add("trace", "images.trace_masks", "turn ready masks into centerlines")
    add("files", type=Path, nargs="+", metavar="MASK")
    _depth_options(add)


def _datasets(commands: Commands) -> None:
    add = commands.add("dataset frames", "datasets.frames", "pick frames to label from bags")
    add("bags", type=Path, nargs="+", metavar="BAG")
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    add("--color-topic", metavar="TOPIC", help="where a bag has several")
    about = "how much of the picture must differ from each earlier frame (default: 20)"
    add("--min-change", type=at_least(0), default=20, metavar="PERCENT", help=about)

    for name, about in {
        "render": "render labelled images of parts like the simulated cell's",
        "workshop": "render labelled images of any shop's work",
        "paint": "paint labelled joints on photos of steel",
        "cell": "label the simulated cell's frames, to score on",
    }.items():
        add = commands.add(f"dataset {name}", f"datasets.{name}", about)
        add("out", type=Path, metavar="DIR", help="a new folder")
        add("--first-seed", type=at_least(0), default=0, metavar="N")
        add("--workers", type=at_least(1), metavar="N", help="default: one for each core")
        if name == "cell":
            add("--seeds", type=at_least(1), default=10, help="for each part (default: 10)")
        else:
            add("--count", type=at_least(1), default=5000, help=DEFAULT)
            add("--materials", type=Path, metavar="DIR", help="*albedo* textures and *.hdr lights")
            add("--negatives", type=Path, metavar="DIR", help="photos of steel with no open seam")


def _training(commands: Commands) -> None:
    add = commands.add("train seams", "learning.train_seams", "fine-tune the seam network")
    add("folders", type=Path, nargs="+", metavar="DIR", help="photos with labels")
    add("--out", type=Path, required=True, metavar="FILE", help="the new ONNX model")
    model_option(add)
    add("--afresh", choices=EXPORTABLE, help="train a new network of this kind instead")
    _seams_option(add)
    add("--held-out", type=Path, metavar="DIR", help="score on these, not on a fifth of the photos")
    add("--steps", type=at_least(1), help="default: 200, or 30000 afresh")
    add("--batch", type=at_least(1), help="crops in a step (default: 2, or 32 afresh)")
    add("--objective", choices=["ce", "ohem", "ce_lovasz", "ce_dice"])
    add("--mode", choices=["decoder", "partial", "full"], help="which layers learn")
    add("--seed", type=at_least(0), default=0)


def _scoring(commands: Commands) -> None:
    add = commands.add("evaluate photos", "evaluation.photos", "score centerlines, photo by photo")
    add("folder", type=Path, metavar="DIR", help="holds the photos and centerlines.json")
    model_option(add)

    add = commands.add("evaluate masks", "evaluation.masks", "score a model on labelled photos")
    add("folder", type=Path, metavar="DIR", help="as for `weld train seams`")
    model_option(add)
    add("--baseline", type=Path, metavar="FILE", help="an earlier model, for the Recovery Rate")
    _seams_option(add)

    add = commands.add("evaluate ablation", "learning.ablation", "compare ways of post-training")
    add("folder", type=Path, metavar="DIR", help="labelled photos to train on")
    add("--test", type=Path, required=True, metavar="DIR", help="labelled photos to score on")
    add("--out", type=Path, required=True, metavar="DIR", help="keeps the study, to resume it")
    _seams_option(add)
    add("--networks", nargs="+", choices=NETWORKS, default=[*NETWORKS], help="default: all")
    add("--seeds", type=at_least(0), nargs="+", default=[41, 42, 43], help=DEFAULT)
    add("--pretraining-steps", type=at_least(1), default=20000, metavar="N", help=DEFAULT)
    add("--epoch-steps", type=at_least(1), metavar="N", help="default: one epoch")
    add("--crop-px", type=at_least(64), default=256, metavar="N", help=DEFAULT)
    add("--sweep-points", type=at_least(0), default=21, metavar="N", help=DEFAULT)


def declare(commands: Commands) -> None:
    """Add them."""
    for subject in (_finding, _datasets, _training, _scoring):
        subject(commands)
