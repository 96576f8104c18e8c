"""A network in training: one step at a time, and all that is needed to take the next."""

import copy
from dataclasses import asdict, dataclass
from typing import Any

import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import get_ema_multi_avg_fn

from gcasun.engines.torch_engine import has_fast_bfloat16
from gcasun.network.presets import WINDOW_PX
from gcasun.network.unet import GCASUN
from gcasun.training.objective import Terms, objective_for
from gcasun.training.optimisation import build_optimisers, rate_factor
from gcasun.training.recipe import Recipe
from gcasun.training.samples import Sample


@dataclass
class Position:
    """How far a run has come."""

    steps: int = 0
    images: int = 0
    seconds: float = 0.0
    best_mae: float | None = None
    best_mistakes: float | None = None
    """These two are the validation scores of the weights that were kept."""


class Learner:
    def __init__(self, network: GCASUN, recipe: Recipe, device: torch.device) -> None:
        self.position = Position()
        self.average = copy.deepcopy(network).to(device).eval().requires_grad_(False)
        """The moving average of the weights, which is what gets scored and saved."""
        self._network = network.to(device).train()
        self._optimisers = build_optimisers(network, recipe.optimiser)
        if any(phase.crop_px != WINDOW_PX for phase in recipe.phases):
            network.accept_any_side()
        if has_fast_bfloat16(device):
            network.fuse_attention(fused=device.type == "cuda", compiled=recipe.compiled)
        self._objective = objective_for(network, recipe)
        if distributed.is_initialized():
            self._objective = DistributedDataParallel(self._objective)
        self._pairs = [
            (average, weights)
            for average, weights in zip(
                self.average.parameters(), network.parameters(), strict=True
            )
            if weights.requires_grad
        ]
        self._recipe = recipe
        self.device = device

    def step(self, batch: Sample, progress: float) -> Terms:
        """Learn from a batch on the device. The terms of the loss stay there, so nothing waits."""
        terms: Terms = self._objective(batch)
        torch.stack(list(terms.values())).sum().backward()
        averages, learning = map(list, zip(*self._pairs, strict=True))
        torch.nn.utils.clip_grad_norm_(learning, 1)
        factor = rate_factor(self._recipe.optimiser, progress)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak_rate"] * factor
            optimiser.step()
            optimiser.zero_grad()
        self.position.steps += 1
        weight = 1 / max(1, self._recipe.optimiser.average_over * self.position.steps)
        get_ema_multi_avg_fn(1 - weight)(averages, learning, None)
        return {name: term.detach() for name, term in terms.items()}

    def state_dict(self) -> dict[str, Any]:
        return {
            "position": asdict(self.position),
            "network": self._network.state_dict(),
            "average": self.average.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.position = Position(**state["position"])
        self._network.load_state_dict(state["network"])
        self.average.load_state_dict(state["average"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
