"""Space that no view has seen through is an obstacle."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

from weld_core.camera import CameraModel, Frame, pixel_rays
from weld_core.geometry import pose_from_axes, rotate
from weld_core.mask import SeamMask
from weld_planning.unseen import hidden_plate, lost_edges, seen_obstacles, unseen_space
from weld_planning.views import View
from weld_sim.meshes import box
from weld_sim.scene import Scene

CAMERA = CameraModel(424, 240, 400, 400, 212, 120)
WALL = Scene(((0, box((0, 0, -0.01), (2, 2, 0.02))), (1, box((0, 0, 0.04), (0.2, 0.006, 0.08)))))
FOOT = np.linspace((-0.1, -0.003, 0), (0.1, -0.003, 0), 100)


def view_from(y):
    eye = np.array([0, y, 0.45])
    pose = pose_from_axes(eye, -eye, np.array([1.0, 0, 0]))
    depth = WALL.cast(eye, rotate(pose, pixel_rays(CAMERA).reshape(-1, 3))).distance
    frame = Frame(0, np.zeros((240, 424, 3), np.uint8), depth.reshape(240, 424), CAMERA)
    return View(frame, pose, SeamMask(np.zeros((240, 424))))


def test_a_walls_shadow_is_occupied_until_a_view_looks_into_it():
    front, back = view_from(-0.35), view_from(0.35)
    cloud = seen_obstacles(front, [], 0)
    shadow = unseen_space([front], cloud, FOOT, 0)
    assert len(shadow) > 300
    assert shadow[:, 1].min() > 0
    assert not len(unseen_space([front, back], seen_obstacles(front, [back], 0), FOOT, 0))


def test_both_sides_of_a_thin_wall_are_obstacles():
    cloud = seen_obstacles(view_from(-0.35), [view_from(0.35)], 0)
    sides = cloud[(cloud[:, 2] > 0.02) & (cloud[:, 2] < 0.06), 1]
    assert min(np.mean(sides < -0.002), np.mean(sides > 0.002)) > 0.35


def test_a_clamp_is_grown_but_not_the_plate_or_the_web():
    clamp, plate, web = (0, -0.05, 0.012), (0.05, -0.05, 0), (0, -0.003, 0.012)
    grown = lost_edges(np.array([clamp, plate, web]), FOOT)
    assert np.allclose(np.linalg.norm(grown - clamp, axis=1), 0.004)
    assert len(grown)


def test_a_hole_in_the_plate_is_filled_at_the_plates_height_and_the_table_stays_free():
    plate = np.insert(np.mgrid[0.6:0.8:0.004, -0.1:0.1:0.004].reshape(2, -1).T, 2, 0.006, axis=1)
    glare = np.linalg.norm(plate - (0.74, 0.05, 0.006), axis=1) < 0.03
    filled = hidden_plate(plate[~glare], np.linspace((0.6, 0, 0.006), (0.8, 0, 0.006)))
    assert cKDTree(np.vstack([plate[~glare], filled])).query(plate)[0].max() < 0.006
    assert cKDTree(plate).query(filled)[0].max() < 0.007
    assert filled[:, 2] == pytest.approx(0.006)
