"""Runs the network as it is, in eager torch: for weights that are still being trained."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from gcasun.engines.engine import Precision, Row, Stage, StagedEngine
from gcasun.engines.stages import stages_of
from gcasun.network.presets import NetworkConfig
from gcasun.network.unet import GCASUN


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    # oneDNN's answer heeds ONEDNN_MAX_CPU_ISA, but is also yes where it would only emulate.
    native = torch.cpu._is_avx512_bf16_supported()
    return bool(native and torch.ops.mkldnn._is_mkldnn_bf16_supported())


class TorchEngine(StagedEngine):
    def __init__(
        self, network: GCASUN, config: NetworkConfig, device: str, precision: Precision = "auto"
    ) -> None:
        super().__init__(config)
        self.device, self._device = device, torch.device(device)
        if precision == "auto":
            precision = "bfloat16" if has_fast_bfloat16(self._device) else "float32"
        self.precision = precision
        self.best_batch = self._at_once = 8 if self._device.type == "cuda" else 1
        self._stages = stages_of(network.to(device))
        self._no_prior, self._no_queries = self._to_device([self._no_prior, self._no_queries])

    def _run(self, stage: Stage, rows: Sequence[Row]) -> list[Row]:
        dtype = getattr(torch, self.precision)
        mixed = torch.autocast(self._device.type, dtype, enabled=dtype != torch.float32)
        with torch.inference_mode(), mixed:
            outputs = self._stages[stage](*map(torch.stack, zip(*rows, strict=True)))
        return list(zip(*outputs, strict=True))

    def _to_device(self, arrays: Sequence[NDArray[Any]]) -> Sequence[Any]:
        return [torch.tensor(one, device=self._device) for one in arrays]

    def _to_host(self, outputs: Sequence[Any]) -> Sequence[NDArray[np.floating]]:
        return [one.float().cpu().numpy() for one in outputs]
