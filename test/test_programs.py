"""A program finds its part wherever it lies, and refuses any other."""

from pathlib import Path

import numpy as np
import pytest

from weld_cell.approval import edited
from weld_cell.programs import check_length, follow, program_of
from weld_cell.record import Record, SeamRecord, rows
from weld_core.cell import Cell
from weld_core.edits import Edits
from weld_core.errors import BadInput, Refusal
from weld_core.geometry import apply, pose
from weld_core.program import Program
from weld_core.seam import Seam
from weld_planning.manner import FREE, Manner

CELL = Cell.load()
LONG, SHORT = ((0.6, 0, 0.005), (0.8, 0, 0.005)), ((0.62, 0.05, 0.005), (0.62, 0.15, 0.005))


def found(ends, moved=None, top=0.005, kind="butt"):
    points = apply(pose() if moved is None else moved, np.linspace(*ends, 150))
    entry = SeamRecord(kind="butt", confidence=1, pixels=[], procedure="general", work_top_m=top)
    entry.set_found(Seam(points, np.tile((0, 0, 1), (150, 1)), kind))
    return entry


def program(seams, **wishes):
    edits, entries = Edits(fingerprint="", **wishes), []
    for number, ends in enumerate(seams, 1):
        entry = edited(found(ends), number, edits, CELL)
        entry.corrected_m, entry.normals = rows(np.array(ends)), [[0, 0, 1]] * 2
        entry.scans_s = [(-number, 0)]  # the last was welded first
        entries.append(entry)
    return program_of(Record(model_sha256="", cell=CELL.settings, status="done", seams=entries))


@pytest.mark.parametrize("seed", range(8))
def test_order_direction_and_trims_follow_the_part(seed):
    rng = np.random.default_rng(seed)
    moved = pose((*rng.uniform(-0.3, 0.3, 2), 0.001), (0, 0, rng.uniform(-np.pi, np.pi)))
    known = program([LONG, SHORT], trim_mm={1: (30, 0)}, reverse={1})
    seen = [found(ends[:: rng.choice([-1, 1])], moved) for ends in (LONG, SHORT)]
    short, long = follow(known, seen, CELL)
    expected = apply(moved, np.array([*SHORT, LONG[1], (0.63, 0, 0.005)]))
    ends = np.vstack([entry.camera_seam.points[[0, -1]] for entry in (short, long)])
    assert ends == pytest.approx(expected, abs=0.002)
    assert long.trimmed == (False, True)


@pytest.mark.parametrize(
    ("seams", "cause"),
    [
        ([found(LONG)], "seam 1 is missing"),
        ([found(LONG), found(SHORT), found(SHORT, pose((0.1, 0, 0)))], "not in the program"),
        ([found(LONG), found(SHORT, pose((0.03, 0, 0)))], "is missing"),
        ([found(LONG, top=0.05), found(SHORT)], "45 mm higher"),
        ([found(LONG, kind="corner"), found(SHORT)], "seam 2 is a corner"),
        ([found(((0, 0, 0), (0.5, 0, 0)))], "no seam has the shape"),
    ],
)
def test_another_part_is_refused(seams, cause):
    with pytest.raises(Refusal, match=cause):
        follow(program([LONG, SHORT]), seams, CELL)


def test_a_seam_that_ends_at_a_wall_is_not_the_programs_open_one():
    walled = found(LONG).model_copy(update={"walls_m": [[0, 0, 0]]})
    with pytest.raises(Refusal, match="1 of its ends at a wall"):
        follow(program([LONG]), [walled], CELL)


def test_a_part_that_is_alike_from_two_sides_must_be_welded_alike():
    assert follow(program([LONG], trim_mm={1: (20, 20)}), [found(LONG)], CELL)
    with pytest.raises(Refusal, match="two ways"):
        follow(program([LONG], trim_mm={1: (20, 0)}), [found(LONG)], CELL)


def test_the_laser_refuses_a_joint_of_another_length():
    def scanned(end, manner):
        entry = found(LONG)
        entry.corrected_m, entry.normals = [LONG[0], (end, 0, 0.005)], [[0, 0, 1]] * 2
        entry.manner = manner
        return entry

    (known,) = program([LONG]).seams
    check_length(known, scanned(0.8, FREE))
    check_length(known, scanned(0.7, Manner(1, 1, overruns=(None, 0.002))))
    for manner in FREE, Manner(bend=-1, side=1):
        with pytest.raises(Refusal, match="192 mm long, and the program's is 200"):
            check_length(known, scanned(0.792, manner))


def test_a_saved_program_opens_whole_and_is_never_overwritten(tmp_path):
    saved, path = program([LONG, SHORT], drop={2}), Path(tmp_path, "part.json")
    saved.save(path)
    assert Program.load(path) == saved
    with pytest.raises(BadInput, match="exists"):
        saved.save(path)
