"""Runs the network in torch: on a GPU, and while it is being trained."""

import threading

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
        self.best_batch = 32 if device.type == "cuda" else 1
        """The number of windows past which a larger batch only adds latency and memory."""
        self._network = OnBytes(network).to(device)
        self._lock = threading.Lock()

    def __call__(self, windows: Windows) -> Densities:
        dtype = getattr(torch, self.precision)
        mixed = torch.autocast(self.device.type, dtype, enabled=dtype != torch.float32)
        batches = torch.from_numpy(windows).split(self.best_batch)
        with self._lock, torch.inference_mode(), mixed:
            try:
                densities = [self._network(batch.to(self.device)).cpu() for batch in batches]
            except torch.OutOfMemoryError as error:
                raise MemoryError(str(error)) from error
        return torch.cat(densities).numpy()
