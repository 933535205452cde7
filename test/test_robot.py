"""The arm's variants, their collision shapes, and the description that MoveIt gets."""

import numpy as np
import pytest

from weld_core.errors import BadInput
from weld_core.geometry import apply, pose
from weld_core.urdf import SHIPPED_SRDF, SHIPPED_URDF, read_robot, srdf_text, urdf_text

MESH_FOLDERS = {
    "hc10": ["hc10"],
    "hc10dt": ["hc10dt", "hc10"],
    "hc10dt_b10": ["hc10dt_b10"],
    "hc10dtp_b00": ["hc10dtp_b00", "hc10dt_b10"],
}
POSITIONS = np.random.default_rng(0).uniform(-3, 3, (20, 6))


def variant(arm):
    return read_robot(SHIPPED_URDF, SHIPPED_SRDF, arm)


def surface_points(path):
    """Every triangle's corners, and points all over it."""
    triangle = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    weights = np.vstack([np.eye(3), np.random.default_rng(0).dirichlet([0.6] * 3, 100)])
    return (weights @ np.fromfile(path, triangle, offset=84)["corners"]).reshape(-1, 3)


def inside(shape, points):
    x, y, z = np.abs(apply(np.linalg.inv(shape.link_from_shape), points) / shape.half_size).T
    return {
        "box": np.maximum(np.maximum(x, y), z),
        "cylinder": np.maximum(np.hypot(x, y), z),
        "sphere": np.hypot(np.hypot(x, y), z),
    }[shape.kind] <= 1


@pytest.mark.parametrize("arm", MESH_FOLDERS)
def test_the_shapes_enclose_yaskawas_meshes(arm, real_data):
    shapes = variant(arm).shapes
    for link in ["base_link", *(f"link_{number}" for number in range(1, 7))]:
        paths = (real_data / "hc10_meshes" / folder / f"{link}.stl" for folder in MESH_FOLDERS[arm])
        points = surface_points(next(path for path in paths if path.exists()))
        covered = [inside(shape, points) for shape in shapes if shape.link == link]
        assert np.any(covered, axis=0).all(), link


@pytest.mark.parametrize(("arm", "elbow"), [("hc10dt", 0), ("hc10dt_b10", 90), ("hc10dtp_b00", 90)])
def test_a_variant_is_an_hc10_with_a_longer_flange(arm, elbow, cell):
    tool0 = variant(arm).base_from("tool0", POSITIONS - np.radians([0, 0, elbow, 0, 0, 0]))
    expected = cell.robot.base_from("tool0", POSITIONS) @ pose((0, 0, 0.04))
    assert tool0 == pytest.approx(expected, abs=1e-8)


def test_an_unknown_variant_lists_the_known_ones():
    with pytest.raises(BadInput, match="hc10, hc10dt, hc10dt_b10, hc10dtp_b00"):
        variant("hc20")


def test_the_jacobian_is_the_slope_of_the_pose(cell):
    tcp, jacobian = cell.robot.jacobian(POSITIONS)
    for joint, nudge in enumerate(1e-7 * np.eye(6)):
        slope = (cell.robot.base_from("tcp", POSITIONS + nudge) - tcp) / 1e-7
        spin = (slope[:, :3, :3] @ tcp[:, :3, :3].swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]]
        assert jacobian[..., joint] == pytest.approx(np.hstack([slope[:, :3, 3], spin]), abs=1e-6)


def test_more_stick_out_moves_the_tip_and_not_the_nozzle(cell):
    def nozzle(robot):
        corners = [shape.corners for shape in robot.shapes if shape.link == "tcp"]
        return apply(robot.mount("tool0", "tcp"), np.concatenate(corners))

    longer = cell.robot.with_stick_out(0.02)
    moved = cell.robot.mount("tcp", "tool0") @ longer.mount("tool0", "tcp")
    assert moved == pytest.approx(pose((0, 0, 0.005)))
    assert nozzle(longer) == pytest.approx(nozzle(cell.robot))


def test_a_calibrated_robot_survives_being_written_and_read(cell, tmp_path):
    robot = cell.robot.with_mounts({"laser": pose((0.01, 0.02, 0.4), (3, 0.2, -1))})
    (tmp_path / "urdf").write_text(urdf_text(robot))
    (tmp_path / "srdf").write_text(srdf_text(robot))
    again = read_robot(tmp_path / "urdf", tmp_path / "srdf", "hc10")
    assert again.exempt == robot.exempt
    assert again.limits == pytest.approx(robot.limits)
    for link in robot.links:
        expected = robot.base_from(link, POSITIONS)
        assert again.base_from(link, POSITIONS) == pytest.approx(expected, abs=1e-9)
    for a, b in zip(again.shapes, robot.shapes, strict=True):
        assert (a.link, a.kind) == (b.link, b.kind)
        assert a.corners == pytest.approx(b.corners, abs=1e-9)
