"""What the counting pipeline needs of a network."""

import threading
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from gcasun.engines.devices import Precision, has_fast_bfloat16
from gcasun.network.unet import GCASUN

Windows = NDArray[np.uint8]
"""RGB, (n, 384, 384, 3)."""
Densities = NDArray[np.float32]
"""Objects per cell, (n, cells, cells)."""
Engine = Callable[[Windows], Densities]
"""Takes any number of windows, from any thread. Raises MemoryError if fewer might fit."""


class TorchEngine:
    def __init__(
        self, network: GCASUN, device: torch.device, precision: Precision = "auto"
    ) -> None:
        on_gpu = device.type == "cuda"
        if precision == "auto":
            # On a GPU float16 is as fast as bfloat16, and has three more bits.
            on_cpu: Precision = "bfloat16" if has_fast_bfloat16(device) else "float32"
            precision = "float16" if on_gpu else on_cpu
        self.device = device
        self.precision = precision
        self.best_batch = 32 if on_gpu else 4
        """The number of windows past which a larger batch only adds latency and memory."""
        self._network = network.to(device).eval()
        self._lock = threading.Lock()

    def __call__(self, windows: Windows) -> Densities:
        dtype = getattr(torch, self.precision)
        mixed = torch.autocast(self.device.type, dtype, enabled=dtype != torch.float32)
        with self._lock, torch.inference_mode(), mixed:
            try:
                densities = [
                    self._network(batch.to(self.device).permute(0, 3, 1, 2) / 255).cpu()
                    for batch in torch.from_numpy(windows).split(self.best_batch)
                ]
            except RuntimeError as error:
                # Only CUDA's allocator has an exception type of its own.
                if isinstance(error, torch.OutOfMemoryError) or "allocate memory" in str(error):
                    raise MemoryError(str(error)) from error
                raise
        return torch.cat(densities).numpy()
