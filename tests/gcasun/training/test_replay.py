"""Training under frozen encoders."""

import numpy as np
import pytest
import torch
from torch.utils.data import default_collate

from gcasun.checkpoints.format import load_checkpoint
from gcasun.errors import DataError
from gcasun.synthesis.scene import Scene, things_at
from gcasun.training import replay
from gcasun.training.data import PhotoSet, TrainingData
from gcasun.training.learner import Learner
from gcasun.training.recipe import load_recipe
from gcasun.training.samples import Samples
from tests.pictures import discs
from tests.small_weights import GUIDED


def numbered(number, width=4):
    return [torch.full((1, width), number), torch.tensor([-number])]


def test_a_batch_is_joined_by_different_earlier_ones_that_are_still_kept(monkeypatch):
    monkeypatch.setattr(replay, "_KEPT_BYTES", 5 * sum(one.nbytes for one in numbered(0)))
    joined = replay.Replay(2)
    for number in range(30):
        features, labels = joined(numbered(number))
        first, *earlier = features[:, 0].tolist()
        assert torch.equal(features[:, 0], -labels)
        assert (first, len(set(earlier))) == (number, min(number, 2))
        assert all(number - 5 <= one < number for one in earlier)
    assert len(joined(numbered(30, width=6))[0]) == 1  # a new phase starts afresh


@pytest.mark.parametrize("keys", ["optimiser = { encoder_rate = 1e-4 }", "compiled = true"])
def test_features_that_would_go_stale_are_not_replayed(tmp_path, keys):
    (path := tmp_path / "recipe.toml").write_text(f'extends = "everyday"\n{keys}')
    with pytest.raises(DataError, match="replays must be 0"):
        load_recipe(str(path))


def test_only_gcams_masks_learn_in_a_frozen_encoder():
    picture, centres = discs(20, diameter=30)
    scene = Scene(np.asarray(picture), things_at(centres, 30))
    recipe, network = load_recipe("everyday"), load_checkpoint(GUIDED).network
    samples = Samples(TrainingData([PhotoSet("discs", [scene], True, 1)]), recipe, 256, guided=True)
    before = {name: one.clone() for name, one in network.named_parameters()}
    learner = Learner(network, recipe, torch.device("cpu"))
    for index in range(3):
        learner.step(default_collate([samples[index]]), 0.2)
    moved = {name for name, one in network.named_parameters() if not one.equal(before[name])}
    assert {f"encoder.{level}.to_skip.gcam.gate.mlp.fc2.weight" for level in range(3)} <= moved
    assert "prior.project.weight" in moved
    frozen = ("to_skip.blocks.", "gcam.linear.", "prior.vit.")
    assert not [name for name in moved if any(part in name for part in frozen)]
