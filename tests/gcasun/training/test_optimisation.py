from gcasun.network.builder import build_network
from gcasun.network.presets import PRESETS
from gcasun.training.optimisation import build_optimisers
from gcasun.training.recipe import Optimiser


def test_muon_takes_the_heads_convolutions_and_leaves_its_norm_alone():
    network = build_network(PRESETS["tiny"])
    _, muon = build_optimisers(network, Optimiser())
    assert any(one is network.head.convolutions[0].weight for one in muon.param_groups[0]["params"])
    assert not network.head.norm.weight.requires_grad


def test_adamw_trains_every_weight():
    network = build_network(PRESETS["tiny"])
    [adamw] = build_optimisers(network, Optimiser(algorithm="adamw"))
    trained = {one for group in adamw.param_groups for one in group["params"]}
    assert trained == set(network.parameters())
