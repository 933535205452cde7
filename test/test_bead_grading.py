"""Bead sizes and ISO 5817's levels, on drawn sections, simulated scans and point clouds."""

import numpy as np
import pytest
from pypcd4 import Encoding, PointCloud

from weld_cell.bead_trials import run_trial, score_trial, size_errors
from weld_core.geometry import apply, pose
from weld_core.profile import Profile
from weld_core.seam import Seam
from weld_inspection.laser.grading import Requirement, grade
from weld_inspection.laser.iso5817 import LEVELS, rules
from weld_inspection.laser.plates import open_joint
from weld_inspection.laser.sizes import measure_bead
from weld_inspection.laser.surface import LASER, Surface, from_profiles

X = 1000 * LASER.across
BUTT = np.where(np.abs(X) < 0.5, np.nan, 0)
NEED = Requirement("C", thickness_mm=5, throat_mm=3)


def cap(middle, half_width, height, x=X):
    """A circular arc, which the simulator's parabolas are not."""
    radius = (half_width**2 + height**2) / (2 * height)
    return np.maximum(np.sqrt(np.maximum(radius**2 - (x - middle) ** 2, 0)) - radius + height, 0)


def surface(*stretches):
    """From pairs of a length and a section, in millimetres."""
    rows = np.concatenate([np.tile(z, (length, 1)) for length, z in stretches])
    return Surface((rows + np.random.default_rng(0).normal(0, 0.005, rows.shape)) / 1000, LASER)


def graded(*stretches, before=BUTT, kind="butt", corners=()):
    after = surface(*stretches)
    plates = open_joint(surface((len(after.heights), before)), kind)
    return grade(measure_bead(after, kind, plates), NEED, corners)


@pytest.mark.parametrize("seed", range(6))
def test_a_butt_weld_is_measured_on_plates_that_have_moved_and_bent(seed):
    rng = np.random.default_rng(seed)
    middle, half, height, lift, bend = rng.uniform((-1, 3, 0.7, -0.3, 0), (1, 5, 1.4, 0.3, 0.03))
    plates = lift + bend * np.maximum(np.abs(X - middle), half)
    sizes = graded((30, plates + cap(middle, half, height))).typical
    assert (sizes["width_mm"], sizes["excess_mm"]) == pytest.approx((2 * half, height), abs=0.05)
    flank = np.degrees(2 * np.arctan(height / half) + np.arctan(bend))
    assert sizes["toe_angle_deg"] == pytest.approx(180 - flank, abs=3)
    assert max(sizes["undercut_mm"], sizes["underfill_mm"]) < 0.03


@pytest.mark.parametrize(("width_mm", "lowest_mm"), [(0.2, 0), (0.8, -5)])
def test_a_speck_of_reflection_in_a_dropout_is_no_pit(width_mm, lowest_mm):
    z = np.where(np.abs(X - 4) < 1, np.nan, 0)
    z[np.abs(X - 4) < width_mm / 2] = -5
    poses = np.array([pose((0, y, 0)) for y in np.arange(-2, 12, 0.5) / 1000])
    seam = Seam(np.linspace((0, 0, 0), (0, 0.01, 0), 11), np.tile((0.0, 0, 1), (11, 1)), "butt")
    found = from_profiles(seam, [Profile(0, LASER.across, z / 1000)] * len(poses), poses)
    assert 1000 * np.nanmin(found.heights) == pytest.approx(lowest_mm, abs=0.01)


def test_a_mitre_fillet_has_the_legs_and_throat_of_its_triangle():
    left, right = np.array([-5, 6.5]) / 2**0.5
    mitre = np.maximum(np.abs(X), np.interp(X, [left, right], [-left, right]))
    mitre = np.where((left < X) & (right > X), mitre, np.abs(X))
    bead = graded((30, mitre), before=np.abs(X), kind="fillet")
    expected = {"left_leg_mm": 5, "right_leg_mm": 6.5, "throat_mm": 5 / 2**0.5, "excess_mm": 0}
    assert {name: bead.typical[name] for name in expected} == pytest.approx(expected, abs=0.03)
    assert (bead.verdict, bead.level) == ("ok", "B")


def test_a_wall_that_looks_bent_round_a_tubes_corner_does_not_move_the_toe():
    fillet = np.maximum(np.abs(X), 3.5)
    bent = fillet + 0.1 * (X > 0) - 0.003 * np.maximum(X - 3.5, 0) ** 2
    bead = graded((15, fillet), (6, bent), (15, fillet), before=np.abs(X), kind="fillet")
    assert max(filter(None, bead.sizes["right_leg_mm"])) < 3.5 * 2**0.5 + 0.3
    assert bead.findings == []


def test_a_laps_edge_that_seems_to_shift_for_a_moment_is_not_taken_for_its_toe():
    lap, toe = np.minimum(np.abs(X), 6.4 - X), 2.6
    weld = np.where(np.abs(X) < toe, toe + cap(0, toe, 0.3), lap)
    bead = graded((15, weld), (4, weld + 0.075), (15, weld), before=lap, kind="lap")
    assert bead.sizes["right_leg_mm"][4:-4] == pytest.approx([toe * 2**0.5] * 26, abs=0.05)


@pytest.mark.parametrize(
    ("section", "imperfection"),
    [
        (cap(0, 4, 1) - cap(4.8, 0.8, 0.6), "undercut"),
        (-cap(0, 4, 0.6), "underfill"),
        (cap(0, 4, 2.3), "excess metal"),
        (BUTT, "missing bead"),
        (BUTT + cap(4, 3, 1), "missing bead"),
    ],
)
def test_a_defect_is_named_and_placed(section, imperfection):
    bead = graded((20, cap(0, 4, 1)), (6, section), (20, cap(0, 4, 1)))
    assert [(f.imperfection, f.from_mm, f.to_mm) for f in bead.findings] == [(imperfection, 20, 26)]
    assert (bead.verdict, bead.levels[10]) == ("nok", "B")


@pytest.mark.parametrize(
    "section",
    [np.nan * X, np.where(np.abs(X) < 2, np.nan, cap(0, 4, 1)), cap(0, 13, 1.5), cap(0, 4, 1) + 3],
    ids=["no returns", "crown out of range", "wider than the window", "not the same plates"],
)
def test_what_is_not_seen_is_not_passed(section):
    assert graded((30, section)).verdict == "review"
    assert graded((20, cap(0, 4, 1)), (6, section), (90, cap(0, 4, 1))).verdict != "ok"


def test_a_skip_is_flagged_though_the_bead_shades_its_root():
    weld, shaded = np.maximum(np.abs(X), 3.5), np.where(np.abs(X - 0.3) < 0.7, np.nan, np.abs(X))
    stretches = (20, weld), (2, shaded), (3, np.nan * X), (20, weld)
    bead = graded(*stretches, before=np.abs(X), kind="fillet")
    assert [(f.imperfection, f.from_mm, f.to_mm) for f in bead.findings] == [
        ("missing bead", 20, 22)
    ]


def test_a_bead_with_a_hidden_flank_is_not_missing():
    weld = np.where(np.abs(X - 2.3) < 0.4, np.nan, np.maximum(-np.abs(X), 0.9 - 0.5 * X**2))
    bead = graded((30, weld), before=BUTT - np.abs(X), kind="corner")
    assert (bead.verdict, bead.findings) == ("review", [])


def test_a_short_undercut_is_flagged_though_half_of_it_is_in_shadow():
    sound = cap(0, 4, 1)
    cut, shaded = sound - cap(4.8, 0.8, 0.6), np.where(np.abs(X - 4.9) < 0.7, np.nan, sound)
    bead = graded((40, sound), (2, cut), (2, shaded), (40, sound))
    assert [each.imperfection for each in bead.findings] == ["undercut"]


def test_a_clamp_beside_the_bead_is_not_a_misaligned_plate():
    clamp = np.select([X < -5, X < -2], [4, np.nan], 0)
    bead = graded((30, clamp + cap(0, 4, 1)), before=clamp + BUTT)
    assert (bead.verdict, bead.findings) == ("review", [])


def test_a_corner_of_the_seam_and_a_joint_that_was_never_seen_are_for_review():
    assert "from 20 to 41" in graded((60, cap(0, 4, 1)), corners=[0.03]).reason
    assert graded((30, cap(0, 4, 1)), before=np.nan * X).verdict == "review"


@pytest.mark.parametrize(
    ("name", "thickness", "limits"),
    [
        ("excess metal", 8, (2, 2.5, 3.5)),
        ("convexity", 8, (2, 2.5, 3.5)),
        ("undercut", 8, (0.4, 0.5, 1)),
        ("undercut", 2, (0, 0.2, 0.4)),
        ("underfill", 20, (0.5, 1, 2)),
        ("underfill", 3, (0, 0.3, 0.75)),
        ("misalignment", 8, (0.8, 1.2, 2)),
        ("misalignment", 2, (0.4, 0.5, 0.7)),
        ("asymmetry", 8, (2.1, 2.6, 2.8)),
        ("short throat", 8, (0, 0.7, 0.7)),
        ("short throat", 2, (0, 0.2, 0.6)),
        ("excess throat", 8, (1.6, 1.8, np.inf)),
    ],
)
def test_the_limits_for_a_width_of_10_and_a_throat_of_4(name, thickness, limits):
    either = "width", "excess", "undercut", "toe_angle"
    kinds = (*either, "underfill", "misalignment"), (*either, "throat", "left_leg", "right_leg")
    found = {
        rule.name: rule.limits[:, 0]
        for names in kinds
        for rule in rules(dict.fromkeys(names, np.array([10.0])), thickness, 4)
    }
    assert found[name] == pytest.approx(limits)


@pytest.mark.parametrize(
    ("weld_mm", "hollow_mm", "level"), [(300, 25, "C"), (300, 27, "none"), (40, 12, "none")]
)
def test_an_imperfection_that_must_be_short_may_not_be_long(weld_mm, hollow_mm, level):
    sizes = dict.fromkeys(("width", "excess", "undercut", "toe_angle"), np.full(weld_mm, np.nan))
    sizes["underfill"] = 0.3 * (np.arange(weld_mm) < hollow_mm)
    assert LEVELS[max(rule.levels.max() for rule in rules(sizes, 5, 3))] == level


@pytest.mark.parametrize("seed", [1, 11, 12, 21, 22, 26, 32])
def test_simulated_sizes_are_right_and_seeded_defects_are_flagged(seed, cell):
    score = score_trial(trial := run_trial(seed, cell.settings.laser))
    errors = size_errors(trial.grading, trial.bead, trial.seam)
    assert len(errors["width_mm"]) > 30
    assert errors.pop("toe_angle_deg").max() < 3
    assert max(each.max() for each in errors.values()) < 0.05
    assert (score["flagged"], score["false_findings"]) == (score["defects"], [])
    assert bool(score["defects"]) == bool(score["fault"])


def test_the_trials_are_tallied(weld):
    status, (bead, width, *_, counts), _ = weld(
        "evaluate", "grading", "--beads", 1, "--first-seed", 6
    )
    assert (status, bead["fault"], width["size"], counts["flagged"]) == (0, "skip", "width_mm", 1)


def save_cloud(path, height, unit_mm=1, encoding=Encoding.BINARY):
    rng = np.random.default_rng(0)
    along, across = rng.uniform((-40, -25), (40, 25), (40000, 2)).T
    points = np.column_stack([along, across, height(across) + rng.normal(0, 0.02, len(along))])
    points = apply(pose((300, -900, 40), (2, 0.4, 1)), points) / unit_mm
    points[::100] = np.nan
    PointCloud.from_xyz_points(points).save(path, encoding=encoding)
    return path


@pytest.mark.parametrize(("unit_mm", "encoding"), [(1, Encoding.ASCII), (1000, Encoding.BINARY)])
def test_a_cloud_in_any_pose_is_graded(unit_mm, encoding, weld, tmp_path):
    path = save_cloud(tmp_path / "a.pcd", lambda x: cap(3, 5, 1.2, x), unit_mm, encoding)
    status, (bead,), _ = weld("grade", path, "--thickness", 5, "--scale", unit_mm)
    assert (status, bead["kind"], bead["verdict"]) == (0, "butt", "ok")
    assert (bead["width_mm"], bead["excess_mm"]) == pytest.approx((10, 1.2), abs=0.15)


def test_bad_clouds_are_named_and_the_others_are_still_graded(weld, tmp_path):
    good = save_cloud(tmp_path / "good.pcd", lambda x: cap(0, 5, 3.5, x))
    flat, metres = save_cloud(tmp_path / "flat.pcd", np.zeros_like), tmp_path / "metres.pcd"
    save_cloud(metres, np.zeros_like, 1000)
    (cut := tmp_path / "cut.pcd").write_bytes(good.read_bytes()[:50000])
    status, (bead,), err = weld(
        "grade", cut, flat, metres, "no.pcd", good, "--thickness", 5, "--out", "o"
    )
    assert (status, bead["verdict"], (tmp_path / "o/good_1.png").exists()) == (2, "nok", True)
    for line, cause in zip(
        err.splitlines(), ["cut.pcd", "no bead", "--scale", "No such"], strict=True
    ):
        assert cause in line


def test_real_scans_show_beads_of_a_likely_size(real_data, weld):
    clouds = sorted((real_data / "bead_clouds").glob("*.pcd"))
    status, beads, _ = weld("grade", *clouds, "--thickness", 6, "--throat", 3)
    assert (status, [each["kind"] for each in beads]) == (0, ["fillet"] * 2 + ["butt"] * 2)
    assert all(8 < each["width_mm"] < 15 and each["seen"] > 0.7 for each in beads)
