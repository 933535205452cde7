"""A job's record as one self-contained HTML page."""

import base64
from functools import partial
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from weld_cell import bead_charts, charts
from weld_cell.record import BEAD_PHOTO, MASK, PHOTO, Record
from weld_core.files import write_atomically
from weld_core.image_files import encode, read_labels, read_photo
from weld_core.overlay import overlay
from weld_inspection.laser.iso5817 import UNSEEN


def _picture(record: Record, folder: Path) -> str | None:
    if not (folder / PHOTO).exists():
        return None
    picture = read_photo(folder / PHOTO)
    if (folder / MASK).exists():
        lines = [np.array(seam.pixels) for seam in record.seams]
        picture = overlay(picture, read_labels(folder / MASK) / 255, lines)
    return base64.b64encode(encode(PHOTO, picture)).decode()


def _bead_photo(folder: Path, number: int) -> str | None:
    path = folder / BEAD_PHOTO.format(number)
    return base64.b64encode(path.read_bytes()).decode() if path.exists() else None


def write_report(folder: Path) -> Path:
    """Make ``report.html`` from the record in a job's folder, however far the job came."""
    record = Record.load(folder)
    loader = PackageLoader("weld_cell", "data")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("report.html").render(
        record=record,
        picture=_picture(record, folder),
        charts=charts,
        bead_charts=bead_charts,
        bead_photo=partial(_bead_photo, folder),
        unseen=UNSEEN,
    )
    write_atomically(folder / "report.html", page.encode())
    return folder / "report.html"
