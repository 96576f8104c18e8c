import json
import os
import signal
import subprocess

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gcasun import Counter
from gcasun.checkpoints.format import load_checkpoint, save_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.network.presets import PRESETS
from gcasun.training.optimisation import rate_factor
from gcasun.training.recipe import load_recipe
from tests.pictures import two_kinds, write_labelled, write_with_classes
from tests.servers import BIN, wait_for
from tests.small_weights import GUIDED, PLAIN

pytestmark = pytest.mark.usefixtures("in_torch")


def vector(path):
    return torch.nn.utils.parameters_to_vector(load_checkpoint(path).network.parameters())


@pytest.fixture
def data(tmp_path):
    return write_labelled(tmp_path / "data", [5, 0, 40, 12])


@pytest.fixture
def eager(tmp_path):
    """Guided and calibrated weights that count far too much, and so have something to learn."""
    small = load_checkpoint(GUIDED)
    small.network.head.bias.data += 3
    save_checkpoint(tmp_path / "eager", small.network, small.metadata)
    return tmp_path / "eager"


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "quick.toml").write_text(
        "pretrained = false\nsteps = 6\n"
        "phases = [{until = 0.8, crop_px = 256, batch = 2}, {until = 1, crop_px = 384, batch = 2}]"
    )
    return tmp_path / "quick.toml"


@pytest.mark.parametrize(("weights", "number"), [(PLAIN, signal.SIGINT), (GUIDED, signal.SIGTERM)])
def test_a_run_whose_process_group_is_stopped_resumes_to_the_same_weights(
    tmp_path, data, recipe, gcasun, weights, number
):
    command = ["train", data, "--recipe", recipe, "--device", "cpu", "--weights", weights, "--out"]
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    assert gcasun(*command, whole)[0] == 0
    saving = [BIN / "gcasun", *command, parts, "--save-minutes", "0"]
    with subprocess.Popen(saving, process_group=0) as process:
        wait_for(parts.exists)
        os.killpg(process.pid, number)  # as a terminal or a scheduler does
    assert process.returncode == 130
    assert load_checkpoint(parts).metadata.training[-1].steps < 6
    assert gcasun(*command, parts)[0] == 1  # it exists
    assert gcasun(*command, parts, "--resume", "--save-minutes", 0)[0] == 0

    assert torch.equal(vector(whole), vector(parts))
    assert not torch.equal(vector(whole), vector(weights))
    losses = EventAccumulator(f"{parts}.logs").Reload().Scalars("loss")
    assert [event.step for event in losses] == [1, 2, 3, 4, 5, 6]


def test_two_ranks_learn_what_one_does(tmp_path, data, recipe, gcasun):
    recipe.write_text("steps = 3\nphases = [{until = 1, crop_px = 256, batch = 4}]")
    command = ["train", data, "--recipe", recipe, "--device", "cpu", "--weights", GUIDED, "--out"]
    gcasun(*command, tmp_path / "one")
    torchrun = [BIN / "torchrun", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "gcasun"]
    subprocess.run([*torchrun, *command, tmp_path / "two"], check=True)

    start, one, two = map(vector, (GUIDED, tmp_path / "one", tmp_path / "two"))
    assert torch.cosine_similarity(one - start, two - start, dim=0) > 0.9


@pytest.mark.cuda
@pytest.mark.filterwarnings("ignore:::torch")
def test_the_gpu_recipe_goes_on_from_the_bundled_weights(tmp_path, data, gcasun):
    command = ["train", data, "--recipe", "gpu", "--weights", "bundled", "--device", "cuda"]
    assert gcasun(*command, "--minutes", 0.1, "--out", tmp_path / "out")[0] == 0
    scores = json.loads(gcasun("evaluate", data, "--weights", tmp_path / "out", "--json")[1])
    assert load_checkpoint(tmp_path / "out").metadata.training[-1].steps > 3
    assert scores["mae"] < 3


def test_the_ablation_trains_and_scores_each_row(tmp_path, data, recipe, gcasun, monkeypatch):
    monkeypatch.setitem(PRESETS, "tiny", load_checkpoint(PLAIN).metadata.network)
    rows = ["--gates", "none", "--gates", "gcam+gafu"]
    status, table, _ = gcasun(
        "ablate",
        data,
        "--validate",
        data,
        "--recipe",
        recipe,
        "--steps",
        1,
        "--out",
        tmp_path,
        *rows,
    )
    assert status == 0
    assert [line.split(" | ")[:2] for line in table.splitlines()[2:]] == [
        ["| none", "1"],
        ["| gcam+gafu", "1"],
    ]
    gates = load_checkpoint(tmp_path / "gcam+gafu.safetensors").metadata.network.gates
    assert (gates.gcam, gates.gefs, gates.gafu) == (True, False, True)
    status, _, message = gcasun(
        "gates",
        data / "images/0.png",
        "--out",
        tmp_path / "x.png",
        "--weights",
        tmp_path / "none.safetensors",
    )
    assert (status, "no live GCAM" in message) == (1, True)


def test_the_paper_recipe_decays_by_a_twentieth_each_epoch_after_fifty():
    optimiser = load_recipe("paper").optimiser
    factors = [rate_factor(optimiser, epoch / 200) for epoch in (25, 50, 51, 60)]
    assert factors == pytest.approx([0.5, 1, 0.95, 0.95**10], rel=1e-3)


def test_fine_tuning_that_does_harm_keeps_the_starting_weights(tmp_path, gcasun):
    data, out = write_labelled(tmp_path / "data", [5, 12]), tmp_path / "out"
    (tmp_path / "wild.toml").write_text(
        "steps = 1\nphases = [{until = 1, crop_px = 256, batch = 2}]\n"
        "[optimiser]\nrate = 1\nencoder_rate = 1"
    )
    status, said, _ = gcasun(
        "finetune", data, "--out", out, "--minutes", 0.01, "--recipe", tmp_path / "wild.toml"
    )
    assert (status, "Nothing improved" in said) == (0, True)
    assert out.read_bytes() == locate_weights(None).read_bytes()
    assert "--overwrite" in gcasun("finetune", data, "--out", out)[2]


def test_fine_tuning_learns_and_ctrl_c_keeps_what_was_learnt(tmp_path, gcasun, eager):
    data = write_labelled(tmp_path / "data", [30, 20, 40, 25, 35])
    points = json.loads((data / "points.json").read_text())
    # Discs are not wanted.
    (data / "points.json").write_text(json.dumps({name: [] for name in points}))
    out = tmp_path / "out"
    command = [BIN / "gcasun", "finetune", data, "--weights", eager, "--out", out]
    with subprocess.Popen([*command, "--minutes", "1.2"]) as process:
        wait_for(lambda: out.exists() and out.read_bytes() != eager.read_bytes())
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    before, after = (
        json.loads(gcasun("evaluate", data, "--weights", one, "--json")[1])["mae"]
        for one in (eager, out)
    )
    assert after < before
    assert load_checkpoint(out).metadata.calibration is None  # it was of other weights


def test_validating_on_enough_photos_calibrates_anew(tmp_path, recipe, gcasun):
    data = write_labelled(tmp_path / "data", [0] * 2)
    held_out = write_labelled(tmp_path / "held out", [0] * 21)
    command = ["train", data, "--recipe", recipe, "--weights", GUIDED, "--validate", held_out]
    assert gcasun(*command, "--out", tmp_path / "out")[0] == 0
    metadata = load_checkpoint(tmp_path / "out").metadata
    assert (metadata.training[-1].steps, metadata.calibration.photos) == (6, 21)


def test_the_bundled_weights_still_tell_kinds_after_learning_from_classes(tmp_path, gcasun):
    data, out = write_with_classes(tmp_path / "data", 3), tmp_path / "out"
    (tmp_path / "short.toml").write_text(
        "steps = 2\nphases = [{until = 1, crop_px = 256, batch = 2}]\n"
        "[optimiser]\nrate = 2e-4\nencoder_rate = 2e-5"
    )
    command = ["train", data, "--recipe", tmp_path / "short.toml", "--weights", "bundled"]
    assert gcasun(*command, "--out", out)[0] == 0
    before, after = (load_checkpoint(path).network for path in (locate_weights(None), out))
    assert not torch.equal(before.kinds.mlp.fc2.weight, after.kinds.mlp.fc2.weight)
    torch.testing.assert_close(after.prior.vit.state_dict(), before.prior.vit.state_dict())
    picture, orange, blue = two_kinds(12, 8, seed=9)
    result = Counter.load(out).count(picture, examples={"a": orange[:1], "b": blue[:1]})
    assert result.kind_counts == pytest.approx({"a": 12, "b": 8}, abs=1)
