"""Chooses the engine for a device, and imports only that one's runtime."""

from gcasun.checkpoints.format import Checkpoint
from gcasun.engines.engine import Precision, StagedEngine


def load_engine(
    checkpoint: Checkpoint, device: str, precision: Precision, threads: int, *, compiled: bool
) -> StagedEngine:
    if precision == "auto" and checkpoint.metadata.network.needs_float32:
        precision = "float32"
    if device == "cpu":
        from gcasun.engines.cpu_engine import CpuEngine

        return CpuEngine(checkpoint, precision, threads, eagerly=compiled)
    from gcasun.engines.cuda_engine import CudaEngine

    return CudaEngine(checkpoint, device, precision, compiled=compiled)
