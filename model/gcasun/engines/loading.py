"""Chooses the engine for a device, and imports only that one's runtime."""

from typing import Protocol

import torch

from gcasun.checkpoints.format import Checkpoint
from gcasun.engines.devices import Precision
from gcasun.engines.engine import Densities, Windows


class DeviceEngine(Protocol):
    """An `Engine` that says how it runs."""

    device: torch.device
    precision: Precision
    best_batch: int
    """The number of windows past which a larger batch only adds latency and memory."""

    def __call__(self, windows: Windows, /) -> Densities: ...


def load_engine(
    checkpoint: Checkpoint, device: torch.device, precision: Precision, *, compiled: bool
) -> DeviceEngine:
    if precision == "auto" and checkpoint.metadata.network.is_authors:
        precision = "float32"  # what less does to their real weights has not been measured
    if device.type == "cuda":
        from gcasun.engines.cuda_engine import CudaEngine

        return CudaEngine(checkpoint, device, precision, compiled=compiled)
    from gcasun.engines.cpu_engine import CpuEngine

    return CpuEngine(checkpoint, precision)
