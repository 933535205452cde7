"""Commands that find seams in photos, or teach a network to."""

from pathlib import Path

from weld_cell.cli.syntax.common import AddOption, Commands, at_least, model_option


def _depth_options(add: AddOption) -> None:
    add("--depth", type=Path, metavar="PNG", help="16-bit millimetres, aligned to colour")
    add("--camera-info", type=Path, metavar="YAML", help="the ROS calibration; goes with --depth")


def declare(commands: Commands) -> None:
    """Add them."""
    add = commands.add("segment", "images.segment", "find seams in photos")
    add("files", type=Path, nargs="+", metavar="IMAGE")
    _depth_options(add)
    model_option(add)
    add("--out", type=Path, metavar="DIR", help="save each mask and overlay here")

    add = commands.add("trace", "images.trace_masks", "turn ready masks into centerlines")
    add("files", type=Path, nargs="+", metavar="MASK")
    _depth_options(add)

    add = commands.add("train seams", "learning.train_seams", "train the seam network from scratch")
    add("folder", type=Path, metavar="DIR", help="holds images/ and masks/")
    add("--out", type=Path, required=True, metavar="FILE", help="the new ONNX model")
    add("--steps", type=at_least(1), help="batches of 8 crops (default: 3 an image, at least 300)")
    add("--seed", type=at_least(0), default=0)

    add = commands.add(
        "dataset render", "learning.render", "render labelled images of random parts"
    )
    add("out", type=Path, metavar="DIR", help="a new folder")
    add("--count", type=at_least(1), default=5000, help="default: %(default)s")
    add("--first-seed", type=at_least(0), default=0, metavar="N")
    add("--materials", type=Path, metavar="DIR", help="real *albedo* textures and *.hdr lights")
    add("--negatives", type=Path, metavar="DIR", help="photos of steel with no open seam")

    add = commands.add("evaluate photos", "images.evaluate", "score centerlines on labelled photos")
    add("folder", type=Path, metavar="DIR", help="holds the photos and centerlines.json")
    model_option(add)
