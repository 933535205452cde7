"""``weld segment`` and ``weld trace``."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np

from weld_cell.cli.output import Output, Row
from weld_core.camera import CameraModel
from weld_core.curves import arclength
from weld_core.errors import BadInput, Refusal
from weld_core.files import claim_file
from weld_core.geometry import Array
from weld_core.image_files import (
    read_camera_info,
    read_depth,
    read_mask,
    read_photo,
    write_image,
)
from weld_core.mask import SeamMask
from weld_core.overlay import overlay
from weld_core.seam import Centerline, Seam
from weld_planning.creases import with_creases
from weld_planning.lifting import lift
from weld_planning.tracing import believable, trace

Depth = tuple[Array, CameraModel]


def _size(image: Array) -> str:
    return f"{image.shape[1]}x{image.shape[0]}"


def _depth(args: Namespace) -> Depth | None:
    if args.depth is None and args.camera_info is None:
        return None
    if args.depth is None or args.camera_info is None:
        raise BadInput("--depth and --camera-info go together; give both or neither")
    depth, camera = read_depth(args.depth), read_camera_info(args.camera_info)
    if depth.shape != (camera.height, camera.width):
        raise BadInput(
            f"{args.depth} is {_size(depth)}, but {args.camera_info} is for "
            f"{camera.width}x{camera.height}"
        )
    return depth, camera


def seam_fields(line: Centerline, lifted: Seam | None = None) -> Row:
    """A seam as the commands print it, with its points in space if it has been lifted."""
    fields: Row = {
        "kind": (lifted or line).kind,
        "closed": line.closed,
        "confidence": round(line.confidence, 3),
        "pixels": line.pixels.round(2).tolist(),
    }
    if lifted is not None:
        fields["points_m"] = lifted.points.round(6).tolist()
        fields["normals"] = lifted.normals.round(6).tolist()
    return fields


def _seam(line: Centerline, depth: Depth | None) -> Row:
    try:
        return seam_fields(line, None if depth is None else lift(line, *depth))
    except Refusal as refusal:
        return seam_fields(line) | {"reason": str(refusal)}


def _table_row(path: Path, seam: Row) -> Row:
    points = seam.get("points_m")
    return {
        "image": path,
        "kind": seam.get("kind", "no seam"),
        "closed": seam.get("closed"),
        "confidence": seam.get("confidence"),
        "length_px": round(arclength(np.array(seam["pixels"]))[-1]) if seam else None,
        "length_mm": round(1000 * arclength(np.array(points))[-1]) if points else None,
    }


def _save(out: Path, name: str, photo: Array, mask: SeamMask, lines: list[Centerline]) -> None:
    mask_file, overlay_file = (claim_file(out / f"{name}_{k}.png") for k in ("mask", "overlay"))
    write_image(mask_file, 255 * (mask.probability > 0.5).astype(np.uint8))
    write_image(overlay_file, overlay(photo, mask.probability, [line.pixels for line in lines]))


def _each_file(
    args: Namespace, output: Output, read: Callable[[Path], tuple[Array | None, SeamMask]]
) -> int:
    """Print the seams of every file that can be read, and return the worst exit status."""
    depth = _depth(args)

    def work(path: Path) -> None:
        photo, mask = read(path)
        if depth is not None:
            if depth[0].shape != mask.probability.shape:
                raise BadInput(
                    f"{path} is {_size(mask.probability)}, but the depth is "
                    f"{_size(depth[0])}; align depth to colour"
                )
            mask = with_creases(mask, *depth)
        lines = trace(mask) if photo is None else believable(mask)
        if photo is not None and args.out is not None:
            _save(args.out, path.stem, photo, mask, lines)
        seams = [_seam(line, depth) for line in lines]
        rows = [_table_row(path, seam) for seam in seams or [{}]]
        output.result({"image": str(path), "seams": seams}, *rows)
        if reasons := [f"seam {n}: {s['reason']}" for n, s in enumerate(seams, 1) if "reason" in s]:
            raise Refusal(f"{path}: refused to lift {'; '.join(reasons)}")

    return output.batch(args.files, work)


def trace_masks(args: Namespace, output: Output) -> int:
    """Trace mask files."""
    return _each_file(args, output, lambda path: (None, SeamMask(read_mask(path))))


def segment(args: Namespace, output: Output) -> int:
    """Segment and trace photos."""
    from weld_perception.segmenter import Segmenter  # `weld trace` need not load the runtime

    segmenter = Segmenter(args.model)
    return _each_file(args, output, lambda path: (photo := read_photo(path), segmenter(photo)))
