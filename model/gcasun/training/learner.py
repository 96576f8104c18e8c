"""A network in training: one step at a time, and all that is needed to take the next."""

import copy
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, distributed
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import get_ema_multi_avg_fn

from gcasun.engines.devices import has_fast_bfloat16
from gcasun.errors import DataError
from gcasun.network.presets import WINDOW_PX
from gcasun.network.unet import GCASUN
from gcasun.training.loss import LOSSES
from gcasun.training.optimisation import build_optimisers, rate_factor
from gcasun.training.recipe import Recipe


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
        self._forward: Callable[[Tensor], Tensor] = (
            DistributedDataParallel(network) if distributed.is_initialized() else network
        )
        if recipe.compiled:
            network.fuse_attention()
            self._forward = torch.compile(self._forward, dynamic=False)
        self._optimisers = build_optimisers(network, recipe.optimiser)
        self._recipe = recipe
        self.device = device
        self._side_px = WINDOW_PX

    def step(self, pixels: Tensor, targets: Tensor, progress: float) -> float:
        """Learn from uint8 RGB, (batch, side, side, 3) on the device, and return the loss."""
        if pixels.shape[1] != self._side_px:
            self._network.rescale_input(self._side_px, pixels.shape[1])
            self._side_px = pixels.shape[1]
        images = pixels.permute(0, 3, 1, 2) / 255
        with torch.autocast(self.device.type, torch.bfloat16, has_fast_bfloat16(self.device)):
            density = self._forward(images)
        finer = density.shape[1] // targets.shape[1]  # the authors' head gives a cell to a pixel
        density = F.avg_pool2d(density, finer, divisor_override=1)
        loss = LOSSES[self._recipe.loss](density, targets)
        loss.backward()
        gradient_norm = torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1)
        factor = rate_factor(self._recipe.optimiser, progress)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak_rate"] * factor
            optimiser.step()
            optimiser.zero_grad()
        self.position.steps += 1
        weight = 1 / max(1, self._recipe.optimiser.average_over * self.position.steps)
        get_ema_multi_avg_fn(1 - weight)(
            list(self.average.parameters()), list(self._network.parameters()), None
        )
        # Last, since this waits for the GPU, which until now has had work queued.
        if not gradient_norm.isfinite():
            raise DataError(f"Training diverged at step {self.position.steps}. Lower the rate.")
        return loss.item()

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
