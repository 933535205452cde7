"""What an operator is asked to agree to, and how their edits change it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from weld_cell.procedures import check_joint
from weld_cell.record import Left, SeamRecord
from weld_core.cell import Cell
from weld_core.curves import nearest
from weld_core.edits import Edits
from weld_core.errors import BadInput
from weld_core.seam import Seam
from weld_planning.manner import FREE
from weld_planning.markers import Caveat

_SHORTEST_M = 0.01
_NO_TRIM_M = 0.0005


@dataclass(frozen=True)
class Offer:
    """Numbered seams, each with the name of its procedure, for a weld or for a dry run.

    The ``caveats`` say where they will be left, or welded with no measurement.
    """

    seams: Mapping[int, Seam]
    procedures: Mapping[int, str]
    welding: bool
    caveats: Sequence[Caveat] = ()

    @property
    def fingerprint(self) -> str:
        """An approval names this, so that it cannot hold for anything else."""
        digest = hashlib.sha256(repr((self.procedures, self.welding)).encode())
        for seam in (*self.seams.values(), *(caveat.seam for caveat in self.caveats)):
            digest.update(seam.points.tobytes())
        return digest.hexdigest()[:12]


def edited(entry: SeamRecord, number: int, edits: Edits, cell: Cell) -> SeamRecord:
    """A copy of a seam's entry, as the operator wants it. Trims come before reversal."""
    entry, seam = entry.model_copy(), entry.camera_seam
    if entry.status == "welded":
        raise BadInput(f"seam {number} is welded, and is shown only to be inspected")
    if number in edits.drop:
        entry.status = "dropped"
        return entry
    if entry.status == "struck":
        raise BadInput(f"seam {number} is partly welded; it can only be finished or dropped")
    if entry.manner != FREE:
        raise BadInput(
            f"seam {number} is a piece of a longer one; it can only be welded or dropped"
        )
    first, last = (mm / 1000 for mm in edits.trim_mm.get(number, (0, 0)))
    if first or last:
        if seam.length - first - last < _SHORTEST_M:
            raise BadInput(f"less than {1000 * _SHORTEST_M:g} mm of seam {number} would be left")
        opened = seam.closed  # a loop that is cut has no end of its own to find
        entry.trimmed = (
            entry.trimmed[0] or first > 0 or opened,
            entry.trimmed[1] or last > 0 or opened,
        )
        cuts = (0, first), (seam.length - last, seam.length)
        entry.left = entry.left + [
            Left.of(seam.between(start, stop), "the operator trimmed it", wanted=False)
            for start, stop in cuts
            if stop - start > _NO_TRIM_M
        ]
        seam = seam.between(first, seam.length - last)
    if number in edits.reverse:
        seam, entry.trimmed = seam.reversed(), entry.trimmed[::-1]
    entry.procedure = edits.procedures.get(number, entry.procedure)
    check_joint(cell.using(entry.procedure), seam.kind)
    entry.set_camera_seam(seam)
    return entry


def within_trims(entry: SeamRecord, corrected: Seam) -> Seam:
    """The laser follows a joint past the camera's ends, but a weld stops where it was trimmed."""
    if not any(stops := entry.stops):
        return corrected
    middle, ends = corrected.length / 2, entry.camera_seam.points[[0, -1]]
    first = nearest(corrected.between(0, middle).points, ends[:1])[0][0]
    last = nearest(corrected.between(middle, 2 * middle).points, ends[1:])[0][0] + middle
    return corrected.between(first * stops[0], last if stops[1] else 2 * middle)
