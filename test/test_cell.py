"""The URDF and the cell file."""

import numpy as np
import pytest
import yaml

from weld_core.cell import DEFAULT_CELL, Cell
from weld_core.errors import BadInput
from weld_core.geometry import apply
from weld_core.urdf import SHIPPED_URDF
from weld_sim.d455 import COLOR_CAMERA

GENERAL = Cell.load().settings.procedure.model_dump(mode="json")
WIRING = {"output": 10010, "gas": 10011, "heartbeat": 10012, "job_bits": [10013, 10014]}
WIRING |= {"established": 10, "stuck": 11}


def edited(tmp_path, **changes):
    path = tmp_path / "cell.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(DEFAULT_CELL.read_text()) | changes))
    return path


@pytest.mark.parametrize(
    ("degrees", "position", "z_axis"),
    [
        ((0, 0, 0, 0, 0, 0), (0, 0.162, 0.345), (0, 0, -1)),
        ((0, 0, 90, 0, 0, 0), (0.63, 0.162, 0.975), (1, 0, 0)),
        ((90, 0, 90, 0, -90, 0), (-0.162, 0.5, 0.845), (0, 0, -1)),
        ((0, 90, 180, 90, 0, 0), (1.33, 0, 0.113), (1, 0, 0)),
    ],
)
def test_tool0_is_where_yaskawas_dimensions_put_it(cell, degrees, position, z_axis):
    tool0 = cell.robot.base_from("tool0", np.radians(degrees))
    assert tool0[:3, 3] == pytest.approx(position, abs=1e-8)
    assert tool0[:3, 2] == pytest.approx(z_axis, abs=1e-8)


def test_the_camera_does_not_see_the_tool(cell):
    """The renderer leaves the tool out, which is honest only while this holds."""
    box = np.array(np.meshgrid(*[(-1, 1)] * 3)).reshape(3, -1).T
    bottom_edge = COLOR_CAMERA.rays(np.array([[424.0, 479.0]]))[0, 1]
    for shape in (shape for shape in cell.robot.shapes if shape.link in ("torch", "tcp", "laser")):
        to_camera = cell.robot.mount("camera", shape.link) @ shape.link_from_shape
        _, y, z = apply(to_camera, box * shape.half_size).T
        assert (y > bottom_edge * z).all() or (z < 0.03).all()


def test_a_calibration_replaces_the_drawings_mounts(cell, tmp_path):
    calibration = cell.settings.calibration.model_dump(mode="json")
    calibration["tcp"]["xyz_m"][2] += 0.003
    robot = Cell.load(edited(tmp_path, calibration=calibration)).robot
    assert robot.mount("tool0", "tcp")[:3, 3] == pytest.approx((0, 0, 0.403), abs=1e-8)
    assert robot.mount("tool0", "laser") == pytest.approx(
        cell.robot.mount("tool0", "laser"), abs=1e-8
    )


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"format": 2}, "format"),
        ({"tabel": 1}, "tabel"),
        ({"views_deg": [[0, 0, -90, 0, 0, 0]]}, "views_deg"),
        ({"table": {"min_m": [0, 0, 0], "max_m": [1, 1, 0]}}, "min_m"),
        ({"procedures": {"a": GENERAL | {"speed_mm_s": ".nan"}}}, "speed_mm_s"),
        ({"procedures": {"a": GENERAL | {"joints": ["but"]}}}, "'but'; choose from butt"),
        ({"procedures": {}}, "procedures"),
        ({"welding": True}, "arc is null"),
        ({"arc": WIRING | {"job_bits": [10013]}}, "too few outputs for job 2"),
        ({"arc": WIRING | {"gas": 10010}}, "an address of its own"),
    ],
)
def test_a_bad_cell_file_names_the_entry(tmp_path, change, named):
    with pytest.raises(BadInput, match=named):
        Cell.load(edited(tmp_path, **change))


def test_a_urdf_without_a_laser_is_rejected(tmp_path):
    (tmp_path / "mine.urdf").write_text(SHIPPED_URDF.read_text().replace('"laser"', '"other"'))
    robot = yaml.safe_load(DEFAULT_CELL.read_text())["robot"] | {"urdf": "mine.urdf"}
    with pytest.raises(BadInput, match="link named laser"):
        Cell.load(edited(tmp_path, robot=robot))
