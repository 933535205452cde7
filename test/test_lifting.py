"""Seams from depth images of known planes."""

import numpy as np
import pytest
from scipy.ndimage import uniform_filter

from weld_core.camera import Frame, pixel_rays
from weld_core.curves import nearest, resample
from weld_core.errors import Refusal
from weld_core.geometry import pose, unit
from weld_core.mask import SeamMask
from weld_core.seam import Centerline
from weld_planning.creases import with_creases
from weld_planning.lifting import lift
from weld_planning.survey import bare_table, locate, without_table, worth_another_look
from weld_planning.tracing import trace
from weld_planning.views import View, merge
from weld_sim.d455 import COLOR_CAMERA as CAMERA
from weld_sim.world import World

RAYS = pixel_rays(CAMERA)
SEAM = resample(np.array([(-0.15, 0.0, 0.5), (0.15, 0.0, 0.5)]), 0.001)
LINE = Centerline(resample(CAMERA.project(SEAM), 1.0), (), "unknown", 1.0)
LOOKING_DOWN = pose((0.75, 0, 0.5), (np.pi, 0, 0))


def two_planes(rng, slopes, step=0.0):
    """Depth of z = 0.5 + slope * y on either side of y = 0; the side at +y is ``step`` nearer."""
    y = RAYS[..., 1]
    depth = np.where(y < 0, 0.5 / (1 - slopes[0] * y), (0.5 - step) / (1 - slopes[1] * y))
    return np.round(depth + rng.normal(0, 0.0005, y.shape), 3)


def error(seam):
    return np.linalg.norm(seam.points - nearest(SEAM, seam.points, extend=True)[1], axis=1).max()


@pytest.mark.parametrize(
    ("slopes", "step", "normal"),
    [
        ((0, 0), 0, (0, 0, -1)),
        ((0.4, 0.4), 0, (0, 0.4, -1)),
        ((1, -1), 0, (0, 0, -1)),
        ((-1, 1), 0, (0, 0, -1)),
        ((0, 0), 0.004, (0, -1, -1)),
    ],
    ids=["butt", "tilted", "fillet", "corner", "lap"],
)
def test_each_joint_gets_its_centre_and_torch_direction(slopes, step, normal):
    seam = lift(LINE, two_planes(np.random.default_rng(0), slopes, step), CAMERA)
    assert error(seam) < 0.0006
    assert (seam.normals @ unit(np.array(normal))).min() > np.cos(np.radians(4))


@pytest.mark.parametrize("seed", range(6))
def test_holes_and_false_depth_along_the_seam_do_not_move_it(seed):
    rng = np.random.default_rng(seed)
    depth = two_planes(rng, (0.2, 0.2))
    depth[240:245] += 0.03
    for u, v in rng.integers((300, 225), (550, 255), (12, 2)):
        depth[v : v + 7, u : u + 7] += rng.choice([-0.025, 0.025])
    start = rng.integers(280, 500)
    depth[:, start : start + 70] = np.nan
    assert error(lift(LINE, depth, CAMERA)) < 0.001


def test_too_little_depth_is_refused():
    depth = two_planes(np.random.default_rng(0), (0, 0))
    depth[:, 330:] = np.nan
    with pytest.raises(Refusal, match="has depth"):
        lift(LINE, depth, CAMERA)
    with pytest.raises(Refusal, match="no depth"):
        lift(LINE, depth * np.nan, CAMERA)


def test_a_part_inside_the_minimum_range_is_refused(cell):
    frame = Frame(0, np.zeros((480, 848, 3), np.uint8), np.full((480, 848), 0.3), CAMERA)
    with pytest.raises(Refusal, match=r"range is 0\.34"):
        locate(LINE, View(frame, LOOKING_DOWN, None), cell.settings)


@pytest.mark.parametrize("arm_error", [-0.003, 0.003])
def test_plate_edges_and_slots_are_no_seams(cell, arm_error):
    depth = 0.5 + arm_error + np.random.default_rng(0).normal(0, 0.0005, (480, 848))
    depth[150:330, 300:550] -= 0.003
    probability = np.zeros((480, 848), np.float32)
    joint, edge, slot = 240, 150, 60
    for row in (joint, edge, slot):
        probability[row - 3 : row + 4, 300:550] = 1
    points = Frame(0, depth, depth, CAMERA).points(LOOKING_DOWN)
    kept = without_table(SeamMask(probability), bare_table(points, cell.settings.table)).probability
    assert kept[joint].sum() > 230
    assert kept[: joint - 10].sum() == 0


def test_a_groove_is_placed_at_its_bottom():
    groove = np.clip(0.004 - np.abs(0.5 * RAYS[..., 1]), 0, None)
    matched = uniform_filter(groove, 5)  # by a stereo camera's window
    depth = two_planes(np.random.default_rng(0), (0, 0)) + matched
    seam = lift(LINE, depth, CAMERA)
    assert seam.kind == "v_groove"
    assert seam.points[:, 2] == pytest.approx(0.504, abs=0.001)


@pytest.mark.parametrize(("slopes", "kind"), [((1, -1), "fillet"), ((-1, 1), "corner")])
def test_depth_places_a_crease_that_the_network_only_suspects(slopes, kind):
    depth = np.full((480, 848), np.nan)
    depth[190:290, 300:550] = two_planes(np.random.default_rng(0), slopes)[190:290, 300:550]
    haze = np.zeros((480, 848), np.float32)
    haze[225:250, 320:520] = 0.3
    kinds, index = ("butt", "fillet", "corner"), np.ones((480, 848), np.uint8)
    (line,) = trace(with_creases(SeamMask(haze, kinds, index), depth, CAMERA))
    assert line.kind == kind
    assert line.pixels[:, 1] == pytest.approx(CAMERA.cy, abs=1)
    assert line.pixels[[0, -1], 0] == pytest.approx([300, 550], abs=8)
    assert trace(with_creases(SeamMask(0 * haze, kinds, index), depth, CAMERA)) == []


def test_another_view_fills_in_what_glare_hides():
    def view(shift, glare):
        pixels = CAMERA.project(SEAM - (shift, 0, 0)).round().astype(int)
        probability, depth = np.zeros((480, 848), np.float32), np.full((480, 848), 0.5, np.float32)
        probability[239:246, pixels[0, 0] : pixels[-1, 0]] = 1
        color = np.full((480, 848, 3), 100, np.uint8)
        color[glare], depth[glare], probability[glare] = 255, np.nan, 0
        frame = Frame(0, color, depth, CAMERA)
        return View(frame, LOOKING_DOWN @ pose((shift, 0, 0)), SeamMask(probability))

    glare = np.s_[200:280, 350:500]
    merged = merge([view(0, glare), view(0.05, np.s_[:0])])
    (line,) = trace(merged.mask)
    assert line.confidence > 0.95
    assert np.nanmedian(merged.frame.depth[glare]) == pytest.approx(0.5)
    assert error(lift(line, merged.frame.depth, CAMERA)) < 0.001


def test_one_view_alone_may_carry_a_seam_on_but_not_add_one():
    color, depth = np.full((480, 848, 3), 100, np.uint8), np.full((480, 848), 0.5, np.float32)
    agreed = np.zeros((480, 848), np.float32)
    agreed[240:247, 200:400] = 1
    alone = agreed.copy()
    alone[240:247, 400:600] = alone[100:107, 200:600] = 1
    frame = Frame(0, color, depth, CAMERA)
    views = [View(frame, LOOKING_DOWN, SeamMask(p)) for p in (agreed, agreed, alone)]
    assert len(trace(merge(views, hopeful=True).mask)) == 2
    (line,) = trace(merge(views).mask)
    assert line.pixels[[0, -1]] == pytest.approx(np.array([(200, 243), (600, 243)]), abs=4)


@pytest.mark.parametrize(("part", "seed"), [("l_butt", 4002), (None, 0)])
def test_glare_is_worth_another_look_only_if_it_hides_most_of_the_work(cell, part, seed):
    frame = World(cell, part, seed, ideal_arm=True).frame()
    view = View(frame, cell.robot.base_from("camera", cell.home), SeamMask(np.zeros((480, 848))))
    assert worth_another_look(view, cell.settings) == (part is not None)
