import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args

import labelled_sets as sets
import numpy as np
import pytest

from weld_core.errors import BadInput
from weld_core.onnx_models import open_session
from weld_perception.batches import Crops
from weld_perception.labelled_images import LabelledImages
from weld_perception.networks import NETWORKS
from weld_perception.segmenter import SHIPPED_MODEL, Segmenter, network_input
from weld_sim.materials import Materials
from weld_sim.training_images import training_image

torch = pytest.importorskip("torch", reason="training needs the train extra")

from weld_perception import fitting, training  # noqa: E402
from weld_perception.exporting import Probabilities, load_network  # noqa: E402
from weld_perception.losses import Loss, Objective, lovasz  # noqa: E402
from weld_perception.networks.base import build  # noqa: E402

CLASSES = ("background", "plate", "unknown")
TINY = fitting.Recipe(steps=5, batch=2, crop_px=64, learning_rate=1e-3, objective="ohem")


@pytest.fixture
def photos(tmp_path):
    return sets.masks(tmp_path / "set")


@pytest.fixture
def crops(photos):
    return Crops([LabelledImages.open(photos)], CLASSES)


@pytest.mark.parametrize("objective", get_args(Objective))
@pytest.mark.parametrize("seam_rows", [0, 2])
def test_losses_are_finite_on_empty_masks_and_prefer_the_truth(objective, seam_rows):
    """Field fault 18."""
    labels, loss = torch.zeros(2, 8, 8, dtype=torch.uint8), Loss(CLASSES, objective)
    labels[:, :seam_rows] = 2
    right = 200.0 * torch.nn.functional.one_hot(labels.long(), 3).permute(0, 3, 1, 2)
    assert loss([right], labels) < 0.01 < 0.4 < loss([-right], labels) < 30
    assert loss([right], torch.where(labels > 0, 4, 3).byte()) < 0.01  # "any joint", "any other"


def test_lovasz_is_the_jaccard_loss_of_a_sure_answer():
    found, truth = torch.rand(2, 500, generator=torch.Generator().manual_seed(0)) > 0.7
    assert lovasz(found.float(), truth) == pytest.approx(
        1 - (found & truth).sum() / (found | truth).sum()
    )


@pytest.mark.parametrize("name", NETWORKS)
def test_each_mode_changes_its_own_layers_and_statistics_alone(name, crops):
    torch.manual_seed(0)
    network, changed = build(name, len(CLASSES)), {}
    for mode in ("decoder", "partial"):
        before = {key: value.clone() for key, value in network.state_dict().items()}
        list(fitting.fit(network, crops, replace(TINY, steps=1, mode=mode, anneal=False)))
        changed[mode] = {k for k, v in network.state_dict().items() if not v.equal(before[k])}
    assert set() < changed["decoder"] < changed["partial"]
    assert all(key.startswith(network.DECODER) for key in changed["decoder"])
    early = {key for key in before if key.startswith(network.EARLY)}
    assert early
    assert not early & changed["partial"]
    assert network.eval()(torch.zeros(1, 3, 64, 96))[0].shape == (1, 3, 32, 48)


def test_a_killed_run_resumes_to_the_same_weights(crops, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_CHECKPOINT_EVERY_S", 0)

    def run(checkpoint, stop_after=None, recipe=TINY):
        torch.manual_seed(0)
        network, steps = build("mobile", len(CLASSES)), []
        for step, _ in fitting.fit(network, crops, recipe, tmp_path / checkpoint):
            steps.append(step)
            if step == stop_after:
                break
        return steps, torch.cat([p.flatten() for p in network.parameters()])

    run("killed", stop_after=3)
    steps, resumed = run("killed")
    assert steps == [4, 5]
    assert torch.allclose(resumed, run("whole")[1], atol=1e-5)
    with pytest.raises(BadInput, match="other seed"):
        run("killed", recipe=replace(TINY, seed=1))


def test_the_shipped_file_and_the_network_that_it_holds_agree():
    rgb = network_input(training_image(3, Materials())[0])
    exported = open_session(SHIPPED_MODEL.read_bytes(), 1).run(None, {"rgb": rgb})[0]
    loaded = Probabilities(load_network(SHIPPED_MODEL)[0]).eval()(torch.from_numpy(rgb))
    ours, theirs = (each[0, 2:].sum(axis=0) > 0.5 for each in (loaded.detach().numpy(), exported))
    assert (ours & theirs).sum() > 0.9 * (ours | theirs).sum()


def test_fine_tuning_gains_runs_at_any_size_and_overwrites_nothing(weld, photos, monkeypatch):
    """Field fault 18."""
    monkeypatch.setattr(training, "FINE_TUNING", replace(training.FINE_TUNING, crop_px=96))
    options = "--out", "m.onnx", "--steps", 40, "--batch", 2
    status, (line,), _ = weld("train", "seams", photos, *options)
    assert (status, line["training_images"], line["held_out_images"]) == (0, 4, 1)
    assert line["after"]["joint_iou"] > line["before"]["joint_iou"]
    assert b"site-packages" not in Path("m.onnx").read_bytes()
    assert load_network(Path("m.onnx"))[1:] == load_network(SHIPPED_MODEL)[1:]
    segmenter = Segmenter(Path("m.onnx"))
    for shape in ((480, 848), (720, 1280), (5, 7)):
        assert segmenter(np.zeros((*shape, 3), np.uint8)).probability.shape == shape
    assert weld("train", "seams", photos, "--out", "m.onnx")[0] == 2


def test_processes_of_torchrun_see_other_crops_and_keep_the_same_weights(photos, tmp_path):
    script = f"""
import torch
from pathlib import Path
from weld_perception.batches import Crops
from weld_perception.fitting import Recipe, fit, rank
from weld_perception.labelled_images import LabelledImages
from weld_perception.networks.mobile import MobileSeamNet
network, crops = MobileSeamNet(3), Crops([LabelledImages.open(Path("{photos}"))], {CLASSES})
losses = dict(fit(network, crops, {replace(TINY, steps=2)}))
torch.save((losses, list(network.parameters())), f"{tmp_path}/{{rank()}}.pt")
"""
    torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"
    subprocess.run([*torchrun, sys.executable, "-c", script], check=True)
    (losses, weights), (others, other_weights) = (torch.load(tmp_path / f"{n}.pt") for n in (0, 1))
    assert losses != others
    assert all(map(torch.equal, weights, other_weights))


def test_a_study_resumes_and_is_not_mixed_with_another(weld, photos):
    study = "evaluate", "ablation", photos, "--test", photos, "--out", "study", "--seeds", 1
    budget = "--networks", "pidnet_s", "--pretraining-steps", 2, "--epoch-steps", 1, "--crop-px", 64
    status, rows, _ = weld(*study, *budget, "--sweep-points", 2)
    assert (status, len({(row["mode"], row["objective"]) for row in rows[1:10]})) == (0, 9)
    assert [row["lambda"] for row in rows if row["scored_on"] == "validation"] == [None, 0, 0.2]
    kept = {file: file.stat().st_mtime_ns for file in Path("study").iterdir()}
    lost = next(Path("study").glob("*-full-ohem-*"))
    lost.unlink()
    assert weld(*study, *budget, "--sweep-points", 2)[1] == rows
    assert [file for file in kept if file.stat().st_mtime_ns != kept[file]] == [lost]
    assert weld(*study, *budget)[0] == 2


@pytest.mark.parametrize("name", ["hybrid", "unet"])
def test_pretrained_weights_fill_the_whole_encoder(name):
    network = build(name, len(CLASSES))
    before = {key: value.clone() for key, value in network.named_parameters()}
    try:
        network.load_pretrained()
    except BadInput as error:
        pytest.skip(str(error))
    for key, value in network.named_parameters():
        assert value.equal(before[key]) == key.startswith(network.DECODER)
