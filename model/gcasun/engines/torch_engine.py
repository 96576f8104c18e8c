"""Runs the network as it is, in eager torch: for weights that are still being trained."""

import torch
from torch import nn

from gcasun.engines.devices import Precision, resolve_precision
from gcasun.engines.engine import Densities, OnBytes, Windows


class TorchEngine:
    def __init__(
        self, network: nn.Module, device: torch.device, precision: Precision = "auto"
    ) -> None:
        self.device = device
        self.precision = resolve_precision(precision, device)
        self._network = OnBytes(network).to(device)

    def __call__(self, windows: Windows) -> Densities:
        dtype = getattr(torch, self.precision)
        mixed = torch.autocast(self.device.type, dtype, enabled=dtype != torch.float32)
        batches = torch.from_numpy(windows).split(8 if self.device.type == "cuda" else 1)
        with torch.inference_mode(), mixed:
            return torch.cat([self._network(one.to(self.device)).cpu() for one in batches]).numpy()
