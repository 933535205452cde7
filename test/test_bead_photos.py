"""Folders of bead photos, the limits of the three verdicts, and the commands that use them."""

import subprocess
import sys

import numpy as np
import pytest

from weld_core.errors import BadInput
from weld_core.image_files import write_image
from weld_inspection.photos.examples import Examples
from weld_inspection.photos.features import Features

for library in ("torch", "sklearn"):
    pytest.importorskip(library, reason="needs the train extra")

from bead_models import write_red_is_bad  # noqa: E402

from weld_inspection.photos.folds import grouped_folds  # noqa: E402
from weld_inspection.photos.learning import Lesson, learn  # noqa: E402


def photo(rng, *, bad):
    """A bright, rough bead on a dull plate, of any size and either way up. A bad one has a gap."""
    height, width = rng.integers((40, 120), (80, 300))
    grey = rng.normal(70, 1, (height, width))
    bead = grey[height // 3 : 2 * height // 3]
    bead += rng.normal(120, 20, bead.shape)
    bead[:, width // 4 : 3 * width // 4] *= not bad
    return np.rot90(grey.clip(0, 255).astype(np.uint8)[..., None].repeat(3, 2), rng.integers(2))


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("ok", "nok"):
        (tmp_path / "shop" / name).mkdir(parents=True)
        for number in range(10):
            write_image(tmp_path / f"shop/{name}/{number}.png", photo(rng, bad=name == "nok"))
    return tmp_path / "shop"


@pytest.mark.parametrize(
    "text",
    [
        "path,group\nok/0.png,a\nnok/3.png,a\n",
        "path,group\nok/0.png,Tr\u00e4ger\nnok/3.png,Tra\u0308ger\n",
        '\ufeffMay\r\n\r\nGroup; Path \r\n"A";.\\ok\\0.png\r\na ; C:\\shop\\nok\\3.PNG\r\n;\r\n',
        "path\tgroup\tnote\nok/0.png\t1\nnok/3.png\t1\tsame, from behind\nok/1.png\t\nok/2.png",
    ],
)
def test_groups_are_read_as_people_save_them(folder, text):
    (folder / "groups.csv").write_bytes(text.encode())
    groups = Examples.open(folder).groups
    assert (groups[0], len({*groups})) == (groups[13], 19)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ok/0.png,1\n", "columns path and group"),
        ("path,group\n0.png,1\n", "lists 0.png, which is not there"),
        ("path,group\nok/0.png,1\nok/0.png,2\n", "both group 1 and group 2"),
    ],
)
def test_groups_that_would_leak_unnoticed_are_refused(folder, text, cause):
    (folder / "groups.csv").write_text(text)
    with pytest.raises(BadInput, match=cause):
        Examples.open(folder)


@pytest.mark.parametrize("seed", range(5))
def test_folds_split_no_group_and_test_each_photo_once(seed):
    rng = np.random.default_rng(seed)
    bad, groups = rng.random(60) < 0.4, rng.integers(3 + 5 * seed, size=60)
    folds = grouped_folds(bad, groups, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == [*range(60)]
    assert not any({*groups[train]} & {*groups[test]} for train, test in folds)
    for few in (1 * bad, 0 * groups):
        with pytest.raises(BadInput, match="none to hold out"):
            grouped_folds(bad, few)


def features(rng, bad, bare=0.0):
    texture, subject = rng.normal(size=(2, len(bad), 8))
    texture[:, 0] += 2.5 * bad
    return Features(texture, subject + np.array([9, bare, 0, 0, 0, 0, 0, 0]))


@pytest.mark.parametrize("count", [30, 400])
def test_limits_from_few_photos_or_many_rarely_pass_a_bad_weld(count):
    shares = []
    for rng in np.random.default_rng(0).spawn(8):
        bad, groups = np.arange(count) % 2 == 1, np.arange(count)
        blanks = features(rng, 0 * bad, bare=8)
        scorer, limits = learn(Lesson(features(rng, bad), bad, groups, blanks, groups))
        tests = [
            features(rng, np.full(300, label), bare) for label, bare in [(1, 0), (0, 0), (0, 8)]
        ]
        shares.append(
            [np.mean([v.verdict == "ok" for v in limits.judge(scorer(t))]) for t in tests]
        )
    bad_passed, good_passed, bare_passed = np.mean(shares, axis=0)
    assert (bad_passed < 0.04, good_passed > 0.25, bare_passed) == (True, True, 0)


def test_a_shop_trains_a_model_and_inspects_without_pytorch(folder, weld, tmp_path):
    import torch
    from transformers import Dinov2WithRegistersConfig, Dinov2WithRegistersModel

    torch.manual_seed(0)
    tiny = Dinov2WithRegistersConfig(hidden_size=32, num_hidden_layers=2, num_attention_heads=1)
    Dinov2WithRegistersModel(tiny).save_pretrained("tiny")
    status, (line,), _ = weld("train", "beads", folder, "--out", "new/m", "--backbone", "tiny")
    assert (status, line["photos"], line["bad_welds"]["ok"]) == (0, 20, 0)
    assert line["auroc"] > 0.95
    assert "exists" in weld("train", "beads", folder, "--out", "new/m")[2]

    rng = np.random.default_rng(1)
    pictures = [photo(rng, bad=False), photo(rng, bad=True), np.full((1, 1, 3), 70, np.uint8)]
    for number, picture in enumerate(pictures):
        write_image(tmp_path / f"{number}.png", picture)
    arguments = "inspect", "0.png", "1.png", "2.png", "--model", "new/m"
    assert [each["verdict"] for each in weld(*arguments)[1]] == ["ok", "nok", "review"]
    code = "import sys; from weld_cell.cli.main import main; exit(main() or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)


def test_the_papers_comparison_runs_on_any_folder(folder, weld, tmp_path):
    (folder / "groups.csv").write_text(
        "path,group\n" + "".join(f"{c}/{n}.png,{n % 2}\n" for c in ("ok", "nok") for n in range(10))
    )
    status, lines, _ = weld("evaluate", "beads", folder, "--only", "paper", "--out", "study")
    assert (status, len(lines), (tmp_path / "study/roc.png").exists()) == (0, 13, True)
    assert all(sum(line["confusion"].values()) == 20 and line["auroc"] > 0.8 for line in lines)


def test_inspect_names_what_is_wrong_and_goes_on(folder, weld, tmp_path):
    good, model = folder / "ok/0.png", write_red_is_bad(tmp_path / "model")
    status, lines, err = weld("inspect", good)
    assert (status, lines, "weld train beads" in err) == (2, [], True)
    (cut := tmp_path / "cut").write_bytes(model.read_bytes()[:-40])
    for wrong in (good, cut):
        assert "not a whole model" in weld("inspect", good, "--model", wrong)[2]
    status, (line,), err = weld("inspect", model, good, "--model", model)
    assert (status, line["verdict"], "not an image" in err) == (2, "ok", True)
    assert "0 photos in ok/" in weld("train", "beads", tmp_path, "--out", "m")[2]
