"""``weld dataset``: images that are made with their labels, and frames for people to label."""

from argparse import Namespace

from weld_cell.cli.output import Output
from weld_cell.dataset import write_dataset
from weld_cell.frames_to_label import distinct_frames
from weld_cell.replay.topics import Wishes, color_topic
from weld_core.bags import open_bag
from weld_core.decoding import color_from_image, stamp_of
from weld_core.files import claim_folder
from weld_core.image_files import write_image
from weld_sim.parts import PARTS


def _make(args: Namespace, output: Output, source: str, seeds: range) -> None:
    options = {name: getattr(args, name, None) for name in ("materials", "negatives", "workers")}
    images = write_dataset(args.out, source, seeds, **options)
    count = sum(1 for _ in output.progress(images, len(seeds), "Making images"))
    output.result({"folder": str(args.out), "images": count})


def render(args: Namespace, output: Output) -> None:
    """Render random parts."""
    _make(args, output, "render", range(args.first_seed, args.first_seed + args.count))


def workshop(args: Namespace, output: Output) -> None:
    """Render random fabrications."""
    _make(args, output, "workshop", range(args.first_seed, args.first_seed + args.count))


def paint(args: Namespace, output: Output) -> None:
    """Paint joints on photos of steel."""
    _make(args, output, "paint", range(args.first_seed, args.first_seed + args.count))


def cell(args: Namespace, output: Output) -> None:
    """Photograph every part in the simulated cell."""
    first = len(PARTS) * args.first_seed
    _make(args, output, "cell", range(first, first + len(PARTS) * args.seeds))


def frames(args: Namespace, output: Output) -> None:
    """Save the distinct colour frames of bags."""
    claim_folder(args.out)
    for number, path in enumerate(args.bags, 1):
        with open_bag(path) as bag:
            topic, count = color_topic(bag, Wishes(color=args.color_topic)), 0
            images = ((stamp_of(e.message), color_from_image(e.message)) for e in bag.read(topic))
            for count, (stamp, color) in enumerate(
                distinct_frames(images, args.min_change / 100), 1
            ):
                write_image(args.out / f"bag{number}_{count:04}_{stamp:.0f}.png", color)
        output.result({"bag": str(path), "topic": topic, "frames": count})
