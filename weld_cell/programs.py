"""A finished job as a part program, and a program's say in the next job."""

import numpy as np

from weld_cell.approval import edited
from weld_cell.guard import Halt
from weld_cell.record import RAN_TO_ITS_END, Record, SeamRecord, rows
from weld_core.cell import Cell
from weld_core.curves import nearest, resample
from weld_core.edits import Edits
from weld_core.errors import BadInput, Refusal
from weld_core.geometry import Array, apply, describe, unit
from weld_core.program import Program, ProgramSeam, ProgramWeld
from weld_core.seam import Seam
from weld_planning.matching import Match, best_matches
from weld_tracking.correction import held_alike

_HEIGHT_SLACK_M = 0.005
_LENGTH_SLACK_MM = 4.0
_SAME_WELD_M = 0.003
_PATH_STEP_M = 0.004


def _joint_length_mm(entry: SeamRecord) -> float | None:
    """By the laser; None unless it has scanned the joint from end to end."""
    return None if any(entry.stops) else round(1000 * entry.corrected_seam.length, 1)


def _program_seam(entry: SeamRecord) -> ProgramSeam:
    found, weld = entry.found_seam.resampled(_PATH_STEP_M), None
    if entry.status != "dropped":
        weld = {
            "procedure": entry.procedure,
            "path_m": rows(resample(np.array(entry.whole_m or entry.camera_m), _PATH_STEP_M)),
            "trimmed": entry.trimmed,
            "length_mm": _joint_length_mm(entry),
        }
    about = {"kind": entry.kind, "work_top_m": entry.work_top_m, "weld": weld}
    about["ends_at_walls"] = len(entry.walls_m)
    return ProgramSeam.model_validate(
        about | {"points_m": rows(found.points), "normals": rows(found.normals)}
    )


def program_of(record: Record) -> Program:
    """What was approved in a job that welded, or ran dry over, all of its seams."""
    seams = [entry for entry in record.seams if entry.piece_of is None]
    if record.status not in RAN_TO_ITS_END or not all(entry.found for entry in seams):
        raise BadInput(f"only a job that ran to its end can be saved; this one is {record.status}")
    order = sorted(seams, key=lambda entry: entry.scans_s or [(np.inf, np.inf)])
    return Program(format=1, views_deg=record.views_deg, seams=(*map(_program_seam, order),))


def _seam(known: ProgramSeam) -> Seam:
    return Seam(np.array(known.points_m), unit(np.array(known.normals)), known.kind)


def _welded(program: Program, match: Match) -> dict[int, tuple[str, Array]]:
    """For each seen seam that a match would weld, the procedure and the ends of any trims."""
    welds = {new: program.seams[old].weld for old, new in match.partners.items()}
    return {
        new: (
            weld.procedure,
            apply(match.new_from_old, np.array(weld.path_m)[[0, -1]][[*weld.trimmed]]),
        )
        for new, weld in welds.items()
        if weld is not None
    }


def _same_welds(program: Program, match: Match, other: Match) -> bool:
    """A part may look alike from two sides, if it is then welded alike."""
    ours, theirs = _welded(program, match), _welded(program, other)

    def alike(new: int) -> bool:
        (procedure, ends), (other_procedure, other_ends) = ours[new], theirs[new]
        apart = np.linalg.norm(ends[:, None] - other_ends, axis=-1).min(axis=1, initial=np.inf)
        same_trims = len(ends) == len(other_ends) and bool((apart < _SAME_WELD_M).all())
        return procedure == other_procedure and same_trims

    return ours.keys() == theirs.keys() and all(map(alike, ours))


def _only_match(program: Program, entries: list[SeamRecord]) -> Match:
    for entry in entries:
        if entry.status == "refused":
            raise Refusal(f"a seam cannot be compared with the program: {entry.reason}")
    seen = [entry.camera_seam for entry in entries]
    if not (matches := best_matches([*map(_seam, program.seams)], seen)):
        raise Refusal("this is not the program's part: no seam has the shape of one of its seams")
    best = matches[0]
    for old in set(range(len(program.seams))) - best.partners.keys():
        where = describe(apply(best.new_from_old, _seam(program.seams[old]).points.mean(axis=0)))
        raise Refusal(f"the program's seam {old + 1} is missing, at {where}")
    for new in set(range(len(seen))) - {*best.partners.values()}:
        raise Refusal(
            f"the seam at {describe(seen[new].points.mean(axis=0))} is not in the program"
        )
    for old, new in best.partners.items():
        if not held_alike(kind := entries[new].kind, program.seams[old].kind):
            raise Refusal(
                f"this is not the program's part: seam {old + 1} is a {kind}, "
                f"and the program's is a {program.seams[old].kind}"
            )
        if (walls := len(entries[new].walls_m)) != program.seams[old].ends_at_walls:
            raise Refusal(
                f"this is not the program's part: seam {old + 1} has {walls} of its ends at a "
                f"wall, and the program's has {program.seams[old].ends_at_walls}"
            )
        if abs(more := entries[new].work_top_m - program.seams[old].work_top_m) > _HEIGHT_SLACK_M:
            raise Refusal(
                f"this is not the program's part: at seam {old + 1} it is "
                f"{1000 * abs(more):.0f} mm {'higher' if more > 0 else 'lower'}"
            )
    if not all(_same_welds(program, best, other) for other in matches[1:]):
        raise Refusal("the part fits the program in two ways that would be welded differently")
    return best


def _as_approved(entry: SeamRecord, weld: ProgramWeld, match: Match, cell: Cell) -> SeamRecord:
    """A seen seam with the program's direction, trims and procedure."""
    entry, path = entry.model_copy(), apply(match.new_from_old, np.array(weld.path_m))
    seam = entry.camera_seam
    if np.median(np.diff(nearest(seam.points, path)[0])) < 0:
        seam = seam.reversed()
    if seam.closed:
        seam = seam.starting_at(int(np.linalg.norm(seam.points - path[0], axis=1).argmin()))
    entry.set_camera_seam(seam)
    first, last = nearest(seam.points, path[[0, -1]])[0]
    trims = (
        np.array([0 if seam.closed else first, seam.length - last]).clip(min=1e-6) * weld.trimmed
    )
    wishes = {"trim_mm": {1: (1000 * trims).tolist()}, "procedures": {1: weld.procedure}}
    return edited(entry, 1, Edits.model_validate({"fingerprint": "", **wishes}), cell)


def follow(program: Program, entries: list[SeamRecord], cell: Cell) -> list[SeamRecord]:
    """The seams that were found, in the program's order and as it has them.

    Raises:
        Refusal: A seam is missing or extra, or the match is ambiguous.
    """
    match, result = _only_match(program, entries), []
    for old, known in enumerate(program.seams):
        entry = entries[match.partners[old]]
        if known.weld is None:
            result.append(entry.model_copy(update={"status": "dropped"}))
        else:
            result.append(_as_approved(entry, known.weld, match, cell))
    return result


def check_length(known: ProgramSeam, entry: SeamRecord) -> None:
    """The laser tells parts apart that the camera cannot, where it has scanned a joint whole."""
    if known.weld is None or known.weld.length_mm is None or any(known.weld.trimmed):
        return
    length_mm = _joint_length_mm(entry)
    if length_mm is not None and abs(length_mm - known.weld.length_mm) > _LENGTH_SLACK_MM:
        raise Halt(
            f"this is not the program's part: the joint is {length_mm:.0f} mm long, "
            f"and the program's is {known.weld.length_mm:.0f} mm"
        )
