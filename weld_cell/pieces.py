"""A seam's `Division` as the operator is shown it, and as the record then holds it."""

from collections.abc import Iterator

from weld_cell.record import Left, SeamRecord
from weld_core.seam import Seam
from weld_planning.division import Division
from weld_planning.manner import FREE
from weld_planning.markers import Caveat
from weld_planning.motion import Rehearsal


def _last(seam: Seam, length: float) -> Seam:
    return seam.between(max(seam.length - length, 0), seam.length)


def caveats(number: int, division: Division) -> Iterator[Caveat]:
    """Each length that will be left, or that may be welded with no measurement."""
    for gap in division.gaps:
        text = f"{1000 * gap.seam.length:.0f} mm of seam {number} will be left: {gap.reason}"
        yield Caveat(gap.seam, text, welded=False)
    for piece in division.pieces:
        ways = piece.seam.reversed(), piece.seam
        for way, most, unscanned in zip(
            ways, piece.manner.unmeasured, piece.manner.unscanned, strict=True
        ):
            if most:
                why = "the laser cannot reach" if unscanned else "two arcs overlap"
                text = (
                    f"up to {1000 * most:.0f} mm of seam {number} will be unmeasured, where {why}"
                )
                yield Caveat(_last(way, most), text, welded=True)


def enter(seams: list[SeamRecord], number: int, division: Division) -> dict[int, Rehearsal]:
    """Give each piece an entry. The first takes the seam's own, and the others come at the end."""
    entry, (first, *others) = seams[number - 1], division.pieces
    plans = {number: first}
    if first.manner == FREE or entry.manner != FREE:
        return plans
    for piece in others:
        seams.append(entry.model_copy(update={"piece_of": number, "left": [], "found": []}))
        plans[len(seams)] = piece
    entry.whole_m = entry.camera_m
    entry.left = [*entry.left, *(Left.of(gap.seam, gap.reason) for gap in division.gaps)]
    for own, piece in plans.items():
        seams[own - 1].set_camera_seam(piece.seam)
        seams[own - 1].manner = piece.manner
    return plans
