"""Profiles drawn from outlines in millimetres, apart from the simulator, and one real scan."""

import numpy as np
import pytest

from weld_core import profile as profiles
from weld_core.profile import Profile
from weld_sim.hostile import hostile_profile
from weld_tracking.fitting import fit_joint
from weld_tracking.joint import Joint, NoJoint

ARC = [
    (2.5 * np.cos(a), -2.5 + 2.5 * np.sin(a)) for a in np.linspace(np.pi + 0.2, 2 * np.pi - 0.2, 30)
]
# Each is an outline, with the joint's centre. Anything below -9 mm gives no return.
JOINTS = {
    "butt": ([(-20, 0), (-0.5, 0), (-0.5, -20), (0.5, -20), (0.5, 0.3), (20, 0.3)], 0.15j),
    "butt flush": ([(-20, 0), (-0.4, 0), (-0.4, -20), (0.4, -20), (0.4, 0), (20, 0)], 0j),
    "butt backed": ([(-20, 0), (-1, 0), (-1, -3), (1, -3), (1, 0), (20, 0)], 0j),
    "v_groove": ([(-20, 2), (-3, 2), (0, -3), (3, 2), (20, 2)], -3j),
    "v_groove open": (
        [(-20, 2), (-3.5, 2), (-0.6, -3), (-0.6, -20), (0.6, -20), (0.6, -3), (3.5, 2), (20, 2)],
        -3j,
    ),
    "u_groove": ([(-20, 2), (-3.5, 2), *ARC, (3.5, 2), (20, 2)], -5j),
    "u_groove square": ([(-20, 2), (-3, 2), (-3, -2), (3, -2), (3, 2), (20, 2)], -2j),
    "fillet": ([(-20, 17), (0, -3), (20, 17)], -3j),
    "lap": ([(-20, -1), (0, -1), (0, 2), (20, 2)], -1j),
    "lap aslant": ([(-20, 19), (0, -1), (2.5, 1.5), (20, -16)], -1j),
    "corner": ([(-20, -17), (0, 3), (20, -17)], 3j),
}
NOT_JOINTS = {
    "plate": [(-20, 0), (20, 0)],
    "edge": [(-20, 0), (2, 0), (2, -20), (20, -20)],
    "scratch": [(-20, 0), (-0.2, 0), (0, -0.15), (0.2, 0), (20, 0)],
    "tack": [(-20, 0), (-3, 0), (-2, 1.3), (0, 2), (2, 1.3), (3, 0), (20, 0)],
    "nothing": [(-20, -20), (20, -20)],
}


def scan(rng, outline, *, spikes=0.02):
    """The outline from above, shifted and tilted, and the map from its points to the profile's."""
    turn, shift = np.exp(1j * rng.uniform(-0.08, 0.08)), complex(*rng.uniform(-2, 2, 2))
    corners = np.array([complex(*point) for point in outline]) * turn + shift
    x, a, b = np.linspace(-10, 10, 4192), corners[:-1, None], corners[1:, None]
    share = (x - a.real) / (b - a).real
    z = np.where((share >= 0) & (share <= 1), (a + share * (b - a)).imag, -99).max(axis=0)
    z += rng.normal(0, 0.01, len(x)) + rng.normal(0, 2, len(x)) * (rng.random(len(x)) < spikes)
    z[(z < -9) | (rng.random(len(x)) < 0.02)] = np.nan
    return Profile(0, x / 1000, z / 1000), lambda point: (point * turn + shift) / 1000


@pytest.mark.parametrize("name", JOINTS)
@pytest.mark.parametrize("named", [False, True])
def test_each_joint_has_the_contracts_centre(name, named):
    (outline, center), kind = JOINTS[name], name.split()[0]
    for seed in range(10):
        profile, placed = scan(np.random.default_rng(seed), outline)
        joint = fit_joint(profile, kind if named else "auto")
        assert isinstance(joint, Joint), (seed, joint)
        assert joint.kind == kind, seed
        assert abs(joint.center - placed(center)) < 0.06e-3, seed


@pytest.mark.parametrize("step", [-0.6, 0.3])
def test_a_closed_v_has_its_centre_between_its_plates_root_edges(step):
    outline = [(-20, 2), (-3, 2), (0, -3), (1e-6, step - 3), (3, step + 2), (20, step + 2)]
    for seed in range(10):
        profile, placed = scan(np.random.default_rng(seed), outline)
        assert abs(fit_joint(profile).center - placed((step / 2 - 3) * 1j)) < 0.05e-3, seed


def test_gap_and_mismatch_are_measured_in_either_order_of_points():
    profile, _ = scan(np.random.default_rng(0), JOINTS["butt"][0])
    for step in (1, -1):
        joint = fit_joint(Profile(0, profile.x[::step], profile.z[::step]))
        assert joint.gap == pytest.approx(1e-3, abs=0.08e-3)
        assert joint.mismatch == pytest.approx(0.3e-3, abs=0.02e-3)


@pytest.mark.parametrize("name", NOT_JOINTS)
def test_no_joint_is_found_where_there_is_none(name):
    for seed in range(10):
        result = fit_joint(scan(np.random.default_rng(seed), NOT_JOINTS[name])[0])
        assert isinstance(result, NoJoint), (seed, result)


def test_a_named_joint_does_not_accept_another():
    result = fit_joint(scan(np.random.default_rng(0), JOINTS["corner"][0])[0], "fillet")
    assert result == NoJoint("this looks like a corner, not a fillet")


@pytest.mark.parametrize(
    ("name", "faces"), [("fillet", (-45, 45)), ("lap", (0, 90)), ("corner", (45, -45))]
)
def test_faces_and_normal_turn_with_the_joint(name, faces):
    profile, placed = scan(np.random.default_rng(1), JOINTS[name][0])
    joint, turn = fit_joint(profile), placed(1) - placed(0)
    assert np.angle(np.divide(joint.faces, turn), deg=True) == pytest.approx(faces, abs=0.5)
    assert np.angle(joint.normal / turn, deg=True) == pytest.approx(90 + np.mean(faces), abs=0.5)


def test_each_surface_without_a_joint_has_its_reason():
    def fit(name):
        return fit_joint(scan(np.random.default_rng(3), NOT_JOINTS[name], spikes=0)[0])

    for name, word in {
        "edge": "edge",
        "scratch": "scratch",
        "tack": "tack",
        "plate": "no gap",
    }.items():
        assert word in fit(name).reason


def test_a_gap_with_no_step_or_rounding_is_doubted_and_among_dropouts_refused():
    profile, _ = scan(np.random.default_rng(0), JOINTS["butt flush"][0], spikes=0)
    assert fit_joint(profile).confidence < 0.6
    profile.z[300:370] = np.nan
    assert "dropouts" in fit_joint(profile).reason


def test_a_dropout_beside_a_gap_does_not_borrow_its_step():
    for seed in (185, 350, 869):
        profile, truth = hostile_profile("butt", seed)
        assert abs(fit_joint(profile).center - truth) < 0.1e-3, seed


@pytest.mark.parametrize(
    ("name", "seed"),
    [("plate", 330), ("scratch", 525), ("scratch", 514), ("plate", 730), ("scratch", 6)],
    ids=["spatter as a plate", "spatter as a lap", "as a floor", "as a web", "as a wall"],
)
def test_spatter_and_reflections_make_no_joint(name, seed):
    assert isinstance(fit_joint(hostile_profile(name, seed)[0]), NoJoint)


@pytest.mark.parametrize("name", profiles.JOINTS)
def test_hostile_profiles_are_found_and_mirroring_mirrors_the_fit(name):
    errors, mirrored = [], []
    for profile, truth in (hostile_profile(name, seed) for seed in range(40)):
        joint, twin = fit_joint(profile), fit_joint(Profile(0, -profile.x, profile.z))
        if isinstance(joint, Joint) and isinstance(twin, Joint):
            errors.append(abs(joint.center - truth))
            mirrored.append(abs(joint.center + twin.center.conjugate()))
    assert len(errors) >= 34
    assert np.percentile([errors, mirrored], 75, axis=1).max() < 0.05e-3


def test_any_samples_at_all_give_an_answer():
    rng = np.random.default_rng(0)
    for count in (0, 1, 5, 30, 200, 5000):
        for x in (np.zeros(count), np.linspace(-0.01, 0.01, count), rng.normal(size=count)):
            for z in (0 * x, np.full(count, np.inf), rng.normal(0, 0.003, count)):
                assert isinstance(fit_joint(Profile(0, x, z)), NoJoint)


def test_the_command_scores_the_library(weld):
    status, lines, _ = weld("evaluate", "joints", "--count", 5)
    everything = next(line for line in lines if line["section"] == "all joints")
    assert (status, everything["profiles"]) == (0, 30)
    assert everything["median_mm"] < 0.05


def test_track_plots_its_fits_and_overwrites_nothing(weld, tmp_path):
    profile, _ = scan(np.random.default_rng(0), JOINTS["fillet"][0])
    np.savetxt("scan.csv", 1000 * np.array([profile.x, profile.z, 0 * profile.x]), delimiter=",")
    status, lines, _ = weld("track", "scan.csv", "--plot", "fits.svg")
    assert (status, [line["kind"] for line in lines]) == (0, ["fillet", None])
    assert "0: fillet, gap" in (tmp_path / "fits.svg").read_text()
    status, lines, complaint = weld("track", "scan.csv", "--plot", "fits.svg")
    assert (status, lines) == (2, [])
    assert "exists" in complaint


def test_the_real_v_groove(weld, real_data):
    scaling = "--x-scale", 0.01, "--z-scale", -0.03, "--invalid", 0
    status, lines, _ = weld("track", real_data / "laser_profiles/v_groove.csv", *scaling)
    labels = np.loadtxt(real_data / "laser_profiles/v_groove_labels.csv", delimiter=",", skiprows=1)
    columns = [abs(1e5 * n["center_m"][0] - labels[n["index"], 1]) for n in lines if n["found"]]
    assert status == 0
    assert len(columns) >= 0.97 * len(labels)
    assert (np.percentile(columns, [50, 95, 100]) <= [3, 10, 30]).all()
