"""The Muon optimiser: momentum, with each matrix's update made nearly orthogonal.

torch's own always computes in bfloat16, which a CPU without it emulates at seconds a step.
"""

from collections import defaultdict
from typing import Any

import torch
from timm.optim.muon import zeropower_via_newtonschulz
from torch import Tensor

from gcasun.engines.torch_engine import has_fast_bfloat16

_MOMENTUM = 0.95
_NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)]  # Keller Jordan's coefficients
_ADAMW_UPDATE_RMS = 0.2  # updates are scaled to this, so that one rate serves both optimisers


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: list[dict[str, Any]], weight_decay: float) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:
                    by_shape[matrix.shape].append(matrix)
            for matrices in by_shape.values():  # together, which saves a GPU most of its launches
                self._update(matrices, group["lr"], group["weight_decay"])

    def _update(self, matrices: list[Tensor], rate: float, weight_decay: float) -> None:
        for matrix in matrices:
            if not self.state[matrix]:
                self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)
        momenta = [self.state[matrix]["momentum_buffer"] for matrix in matrices]
        gradients = [matrix.grad for matrix in matrices if matrix.grad is not None]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        ahead = torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM))  # Nesterov's
        shape, ahead = ahead.shape, ahead.flatten(2)  # a convolution has a row for each filter
        dtype = torch.bfloat16 if has_fast_bfloat16(ahead.device) else torch.float32
        updates = zeropower_via_newtonschulz(ahead, 5, _NEWTON_SCHULZ, dtype=dtype)
        scale = _ADAMW_UPDATE_RMS * max(ahead.shape[1:]) ** 0.5
        updates = updates.float().reshape(shape).contiguous()
        torch._foreach_mul_(matrices, 1 - rate * weight_decay)
        torch._foreach_add_(matrices, updates.unbind(), alpha=-rate * scale)
