import pytest
import timm
import torch

from gcasun.checkpoints.format import load_checkpoint
from gcasun.network.presets import PRESETS
from gcasun.training.recipe import Recipe
from gcasun.training.start import starting_point
from tests.small_weights import GUIDED, PLAIN


@pytest.fixture
def downloads(monkeypatch):
    """timm's own networks, with random weights in place of the pretrained ones."""
    made, create_model = {}, timm.create_model

    def create(name, pretrained, **settings):
        assert pretrained
        made[name] = create_model(name, **settings).eval()
        return made[name]

    monkeypatch.setattr(timm, "create_model", create)
    return made


@torch.no_grad()
def test_a_new_network_starts_from_timms_encoder_and_prior(downloads):
    network, metadata = starting_point(Recipe(preset="everyday", steps=1), None)
    swin = downloads[metadata.network.pretrained_encoder]
    vit = downloads[metadata.network.prior.pretrained]
    pairs = [(network.embed.patches, swin.patch_embed)]
    for level, stage in enumerate(network.encoder):
        pairs += zip(stage.to_skip.blocks.children(), swin.layers[level].blocks, strict=True)
    pairs += [(network.encoder[n].from_skip, swin.layers[n + 1].downsample) for n in (0, 1)]
    for ours, theirs in pairs:
        for name, weights in ours.named_parameters():
            original = theirs.get_parameter(name)
            if "bias_table" in name:  # for a wider window: no offset is still in the middle
                weights, original = weights[len(weights) // 2], original[len(original) // 2]
            torch.testing.assert_close(weights, original)
    images = torch.rand(1, 3, 336, 336)
    torch.testing.assert_close(*(one.forward_features(images) for one in (network.prior.vit, vit)))


def test_a_plain_network_grows_into_a_guided_one_only_of_its_own_shape(monkeypatch):
    plain, recipe = load_checkpoint(PLAIN), Recipe(preset="everyday", pretrained=False, steps=1)
    assert starting_point(recipe, plain) == (plain.network, plain.metadata)

    monkeypatch.setitem(PRESETS, "everyday", load_checkpoint(GUIDED).metadata.network)
    network, metadata = starting_point(recipe, plain)
    grown = network.state_dict()
    assert all(torch.equal(grown[name], one) for name, one in plain.network.state_dict().items())
    assert (metadata.network.guided, metadata.training) == (True, plain.metadata.training)
    assert metadata.preprocessing.side_multiple_px == 8


def test_tiny_has_the_shape_of_everyday():
    ours = {"preset", "prior"}
    assert PRESETS["tiny"].model_dump(exclude=ours) == PRESETS["everyday"].model_dump(exclude=ours)
