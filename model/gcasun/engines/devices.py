"""Which device and precision to compute in."""

import re
from typing import Literal

import joblib
import torch

from gcasun.errors import DeviceError

Precision = Literal["auto", "float32", "bfloat16", "float16"]


def resolve_device(name: str) -> torch.device:
    """`auto` is CUDA if there is one, else the CPU. Any other name is met exactly, or refused."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device("cpu")
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", name)):
        raise DeviceError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    if not torch.cuda.is_available():
        raise DeviceError(
            f"The device {name} was asked for, but torch finds no CUDA GPU. "
            "Check the driver and the torch build, or use the device cpu."
        )
    index, gpus = int(match[1] or 0), torch.cuda.device_count()
    if index >= gpus:
        raise DeviceError(f"There is no {name}: the GPUs here are cuda:0 to cuda:{gpus - 1}.")
    return torch.device("cuda", index)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    # oneDNN's answer heeds ONEDNN_MAX_CPU_ISA, but is also yes where it would only emulate.
    native = torch.cpu._is_avx512_bf16_supported()
    return bool(native and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def usable_cores() -> int:
    """Physical cores, within this process's affinity and its container's CPU quota."""
    return int(joblib.cpu_count(only_physical_cores=True))


def resolve_precision(precision: Precision, device: torch.device) -> Precision:
    if precision != "auto":
        return precision
    if device.type == "cuda":
        return "float16"  # as fast there as bfloat16, with three more bits
    return "bfloat16" if has_fast_bfloat16(device) else "float32"
