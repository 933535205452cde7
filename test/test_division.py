"""Seams that the arm cannot take whole: before a wall, round a tube, and past an obstacle."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from seams import UP, box, circle, motion_in, poses_of, seam

from weld_cell.pieces import caveats, enter
from weld_cell.record import SeamRecord
from weld_cell.report import write_report
from weld_core.geometry import unit
from weld_core.seam import Seam
from weld_planning.division import divide
from weld_planning.markers import seam_markers
from weld_planning.reaches import OVERLAP_M

TO_A_WALL = seam(np.linspace((0.62, 0, 0.005), (0.82, 0, 0.005), 201), (0, -1, 1), "fillet")
BRACKET = [box((0.62, 0, 0), (0.82, 0.005, 0.06)), box((0.82, -0.08, 0), (0.826, 0.08, 0.07))]


def before_the_wall(given=TO_A_WALL, **procedure):
    motion = motion_in("embedded", fixtures=BRACKET, procedure=procedure)
    return motion, divide(motion, given, walls=TO_A_WALL.points[-1:].tolist())


def test_the_torch_tilts_into_a_wall_and_the_operator_is_told_what_is_unmeasured():
    motion, division = before_the_wall(TO_A_WALL.reversed())
    (piece,), (gap,) = division.pieces, division.gaps
    tip = poses_of(motion, piece.weld[0].work)[-1]
    assert 0.006 < 0.82 - tip[0, 3] == pytest.approx(gap.seam.length, abs=1e-4)
    assert gap.seam.length < 0.014
    assert tip[0, 2] > np.sin(np.radians(4))
    assert "no room before the wall" in gap.reason

    left, unmeasured = caveats(1, division)
    last_scanned = poses_of(motion, piece.scans[0][-1].work, "laser")[:, 0, 3].max()
    assert tip[0, 3] - last_scanned < unmeasured.seam.length <= 0.13
    assert (left.welded, unmeasured.welded) == (False, True)
    markers = seam_markers({1: division.seam}, "", {}, [left, unmeasured]).markers
    assert [m.text.split()[-1] for m in markers if m.ns == "caveat_label"] == ["left", "unmeasured"]


def test_no_more_is_unmeasured_than_the_procedure_allows():
    _, division = before_the_wall(max_unmeasured_mm=40)
    (piece,), (gap,) = division.pieces, division.gaps
    assert max(piece.manner.unmeasured) <= 0.04 + 1e-9
    assert gap.seam.length > 0.07
    assert "max_unmeasured_mm is 40" in gap.reason


def test_the_pieces_of_a_loop_overlap_and_each_gets_an_entry():
    points = circle(315)
    loop = Seam(points, unit(unit(points - (0.7, 0.1, 0.01)) + UP), "fillet")
    division = divide(motion_in("embedded"), loop)
    pieces = [piece.seam for piece in division.pieces]
    assert len(pieces) > 1
    assert division.gaps == []
    assert cKDTree(np.vstack([each.points for each in pieces])).query(points)[0].max() < 1e-4
    extra = sum(each.length for each in pieces) - loop.length
    assert extra == pytest.approx(len(pieces) * OVERLAP_M, abs=1e-4)

    entries = [SeamRecord(kind="fillet", confidence=1, pixels=[])]
    entries[0].set_found(loop)
    assert [*enter(entries, 1, division)] == [*range(1, len(pieces) + 1)]
    assert [entry.piece_of for entry in entries] == [None] + [1] * (len(pieces) - 1)
    assert all(entry.stops == (True, True) for entry in entries)
    assert SeamRecord.model_validate_json(entries[1].model_dump_json()) == entries[1]


def test_a_loop_that_the_arm_can_barely_reach_round_is_still_closed():
    middle = np.array([0.815, 0, 0.005])
    points = circle(315) - (0.7, 0.1, 0.01)
    loop = Seam(middle + 0.04 * unit(points), unit(unit(points) + UP), "fillet")
    division = divide(motion_in("embedded"), loop)
    assert sum(gap.seam.length for gap in division.gaps) < 0.01
    assert max(max(piece.manner.unscanned) for piece in division.pieces) <= 0.015 + 1e-9


def test_a_bracket_is_welded_up_to_its_wall_and_the_report_shows_what_is_left(simulated):
    run, folder = simulated("bracket")
    assert run.record.status == "partial"
    assert [entry.status for entry in run.record.seams] == ["welded"] * 2
    assert run.record.truth.coverage > 0.93
    assert run.record.truth.stray_mm == 0
    assert all(80 < max(entry.unmeasured_mm) <= 130 for entry in run.record.seams)
    assert write_report(folder).read_text().count("the tool has no room before the wall") >= 2


def test_a_seam_is_welded_on_both_sides_of_a_clamp_and_not_blindly():
    line = seam(np.linspace((0.7, -0.05, 0.01), (0.7, 0.05, 0.01), 101))
    motion = motion_in("embedded", fixtures=[box((0.65, -0.01, 0), (0.75, 0.01, 0.015))])
    division = divide(motion, line)
    (gap,) = division.gaps
    assert "fixture 1" in gap.reason
    assert 0.01 < gap.seam.length < 0.04
    assert [piece.manner.unmeasured for piece in division.pieces] == [(0, 0)] * 2
