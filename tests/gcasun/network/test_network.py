import itertools

import numpy as np
import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.engines.engine import Task
from gcasun.engines.torch_engine import TorchEngine
from gcasun.network.builder import build_network
from gcasun.network.gates import GAFU, GCAM, GEFS
from gcasun.network.presets import PRESETS, Gates

GATES = {"gcam": GCAM, "gefs": GEFS, "gafu": GAFU}


@pytest.mark.parametrize(("kind", "number"), [(GCAM, 3), (GEFS, 1), (GAFU, 3)])
def test_every_gate_varies_with_the_input_and_gets_a_gradient(kind, number):
    network = load_checkpoint(locate_weights(None)).network
    network.accept_any_side()
    modules = [module for module in network.modules() if isinstance(module, kind)]
    values = []
    for module in modules:
        module.gate.register_forward_hook(lambda _, __, output: values.append(output))
    images = torch.rand(2, 3, 128, 128, generator=torch.Generator().manual_seed(0))
    images[1, :, 30:90, 30:90] = 1
    network(images).sum().backward()

    assert len(values) == number
    for value in values:
        assert (value[0] - value[1]).abs().max() > 1e-3
        assert value[1].std((0, 1)).max() > 1e-4
    for module in modules:
        assert all(parameter.grad.abs().max() > 0 for parameter in module.parameters())


@pytest.mark.parametrize("switches", list(itertools.product([False, True], repeat=3)))
def test_each_gate_can_be_switched_off(switches):
    chosen = dict(zip(GATES, switches, strict=True))
    with torch.device("meta"):
        network = build_network(PRESETS["tiny"].model_copy(update={"gates": Gates(**chosen)}))
        assert network(torch.empty(1, 3, 384, 384)).shape == (1, 96, 96)
    present = {type(module) for module in network.modules()}
    assert {name: kind in present for name, kind in GATES.items()} == chosen


def test_the_base_preset_has_live_gates():
    with torch.device("meta"):
        network = build_network(PRESETS["base"])
        assert network(torch.empty(1, 3, 384, 384)).shape == (1, 96, 96)
    assert set(GATES.values()) <= {type(module) for module in network.modules()}


def test_the_bundled_model_keeps_to_its_budgets():
    path = locate_weights(None)
    checkpoint = load_checkpoint(path)
    engine = TorchEngine(checkpoint.network, checkpoint.metadata.network, "cpu", "float32")
    checkpoint.network.requires_grad_(False)
    for prior, most in (True, 66e9), (False, 36e9):
        with FlopCounterMode(display=False) as flops, sdpa_kernel(SDPBackend.MATH):
            engine([Task(np.zeros((384, 384, 3), np.uint8), prior)])
        assert most / 2 < flops.get_total_flops() <= most
    assert path.stat().st_size <= 60e6
