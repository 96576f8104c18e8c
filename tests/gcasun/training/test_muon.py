import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from gcasun.training import muon


def matrices():
    torch.manual_seed(0)
    made = [torch.randn(shape, requires_grad=True) for shape in [(16, 48), (16, 48), (40, 8)]]
    for one in made:
        one.grad = torch.randn_like(one)
    return made


@pytest.mark.parametrize("bfloat16", [False, True])
def test_it_steps_as_torchs_muon_does(bfloat16, monkeypatch):
    monkeypatch.setattr(muon, "has_fast_bfloat16", lambda device: bfloat16)
    start, ours, theirs = matrices(), matrices(), matrices()
    for optimiser in (
        muon.Muon([{"params": ours, "lr": 0.1}], weight_decay=0.05),
        torch.optim.Muon(theirs, 0.1, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
    ):
        optimiser.step()
        optimiser.step()
    for before, one, other in zip(start, ours, theirs, strict=True):
        assert (one - other).norm() < 0.06 * (other - before).norm()


def test_a_convolution_steps_as_the_matrix_of_its_filters_does():
    matrix = matrices()[0]
    filters = matrix.detach().clone().view(16, 3, 4, 4).requires_grad_()
    filters.grad = matrix.grad.view_as(filters)
    muon.Muon([{"params": [matrix, filters], "lr": 0.1}], weight_decay=0.05).step()
    assert torch.equal(filters.flatten(1), matrix)


def test_a_cpu_without_bfloat16_computes_nothing_in_it(monkeypatch):
    monkeypatch.setattr(muon, "has_fast_bfloat16", lambda device: False)
    seen = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            seen.update(one.dtype for one in args if isinstance(one, torch.Tensor))
            return operation(*args, **kwargs or {})

    optimiser = muon.Muon([{"params": matrices(), "lr": 0.1}], weight_decay=0)
    with Watch():
        optimiser.step()
    assert seen == {torch.float32}
