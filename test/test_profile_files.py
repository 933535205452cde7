import numpy as np
import pytest

from weld_core.errors import BadInput
from weld_tracking.number_rows import read_row
from weld_tracking.profile_files import Scaling, read_profiles

X = np.arange(12) / 4 - 1


def cells(values):
    return ["" if np.isnan(value) else f"{value:.3f}" for value in values]


def lines(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def read(tmp_path, text, scaling=None):
    (tmp_path / "scan ü.CSV").write_bytes(text.encode())
    return list(read_profiles(tmp_path / "scan ü.CSV", scaling or Scaling()))


def export(rows, *, raw):
    stamp = ["1", "0", "0.0", "0", "0", "0", "100", "0"]
    heading = ["Frame", "Source", "Time", "Encoder", "Z Encoder", "Inputs", "Exposure", "Y", "Axis"]
    table = [heading + ([str(i) for i in range(len(X))] if raw else rows[0])]
    for z in rows[1:]:
        table += [[*stamp, "X", *rows[0]]] * raw + [[*stamp, "Z", *z], [*stamp, "I", *["9"] * 12]]
    return (
        "Info\nCSV Version,Sensor Count\n2,1\nEnd\n\n"
        + ("RawProfile\n" if raw else "Profile\n")
        + "Frame Count,Column Count,X Offset,Y Offset,Z Offset\n3,12,0,0,0\n"
        + lines(table)
        + "End\n"
    )


STYLES = {
    "clean": lines,
    "windows": lambda rows: "\ufeff" + lines(rows, end="\r\n"),
    "german": lambda rows: lines(rows, ";").replace(".", ","),
    "typeset": lambda rows: lines(rows).replace("-", "\N{MINUS SIGN}"),
    "tabs": lambda rows: lines(rows, "\t"),
    "spaced": lambda rows: lines(rows, ", "),
    "quoted": lambda rows: lines([[f'"{cell}"' for cell in row] for row in rows]),
    "titled": lambda rows: "Scan 7, left side\n\n" + lines(rows, end=",\n\n"),
    "export": lambda rows: export(rows, raw=False),
    "raw export": lambda rows: export(rows, raw=True),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("seed", range(3))
def test_every_way_of_saving_gives_the_same_profiles(tmp_path, style, seed):
    rng = np.random.default_rng(seed)
    z = np.where(rng.random((3, 12)) < 0.3, np.nan, rng.normal(size=(3, 12)).round(3))
    z[1] = np.nan
    profiles = read(tmp_path, STYLES[style]([cells(row) for row in (X, *z)]))
    assert np.array([p.z for p in profiles]) == pytest.approx(z / 1000, nan_ok=True)
    assert all(p.x == pytest.approx(X / 1000) for p in profiles)


@pytest.mark.parametrize("form", ["{!r}", "{:.4f}", "{:+.3E}", "{:.18e}", " {:g} ", '"{:.0f}"'])
def test_numbers_are_read_as_python_reads_them(form):
    rng = np.random.default_rng(0)
    texts = [*map(form.format, (rng.normal(size=500) * 10.0 ** rng.integers(-9, 22, 500)).tolist())]
    values, wrong = read_row(";".join(texts), ";")
    assert wrong is None
    assert values == pytest.approx([float(text.strip('"')) for text in texts], rel=1e-15, abs=0)


@pytest.mark.parametrize("cell", ["1.2.3", "1 2", "-", "1e", "e5", "3mm", "1,5,0", "1nan", "µ"])
def test_what_is_no_number_is_never_read_as_one(cell):
    values, wrong = read_row(f"1;NaN;{cell};2", ";")
    assert wrong == 2
    assert values == pytest.approx([1, np.nan, np.nan, 2], nan_ok=True)


def test_the_invalid_value_is_matched_before_scaling(tmp_path):
    (profile,) = read(tmp_path, lines([cells(X), cells(X)]), Scaling(2, -3, invalid=-1))
    assert profile.x == pytest.approx(X / 500)
    assert profile.z == pytest.approx([np.nan, *(-0.003 * X[1:])], nan_ok=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row of"),
        (lines([cells(X)]), "no profiles"),
        (lines([cells(X**2), cells(X)]), "line 1 must give x"),
        (lines([["x", *cells(X)[1:]], cells(X), cells(X)]), "line 1, column 1"),
        (lines([cells(X), cells(X)[:7]]), "line 2 has 7 values"),
        (lines([cells(X), ["1", "oops", *cells(X)[2:]]]), "line 2, column 2"),
        (export([cells(X), cells(X)], raw=False).removesuffix("End\n"), "cut short"),
    ],
)
def test_a_broken_file_names_the_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, text)


def test_a_bag_without_profiles_says_so(real_data):
    with pytest.raises(BadInput, match="PointCloud2"):
        next(read_profiles(real_data / "bags/cdr_test_mcap", Scaling()))
