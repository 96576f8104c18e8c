"""Which device to compute on. Only a machine with NVIDIA's driver pays for importing torch."""

import ctypes
import logging
import re
import sys
import warnings

import joblib

from gcasun.errors import DeviceError

_log = logging.getLogger(__name__)


def resolve_device(name: str) -> str:
    """`auto` is CUDA if it can be used, else the CPU. Any other name is met exactly, or refused."""
    if name == "cpu" or (name == "auto" and not _driver_cuda()):
        return "cpu"
    if not (match := re.fullmatch(r"auto|cuda(?::(\d+))?", name)):
        raise DeviceError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    index = int(match[1] or 0)
    if not (fault := _fault_of_gpu(index)):
        return f"cuda:{index}"
    if name != "auto":
        raise DeviceError(f"The device {name} cannot be used. {fault} Or use the device cpu.")
    _log.warning("Counting on the CPU. %s", fault)
    return "cpu"


def usable_cores() -> int:
    """Physical cores, within this process's affinity and its container's CPU quota."""
    return int(joblib.cpu_count(only_physical_cores=True))


def _driver_cuda() -> int | None:
    """The newest major version of CUDA that the driver runs, if there is a driver."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000


def _fault_of_gpu(index: int) -> str | None:
    """The cause and the remedy, if torch cannot compute on that GPU."""
    if not (driver := _driver_cuda()):
        return "NVIDIA's driver was not found. Install it, or give the container a GPU."
    import torch  # noqa: PLC0415

    if not torch.version.cuda:
        return "This build of torch is for the CPU alone. Install one for CUDA."
    if driver < (built := int(torch.version.cuda.split(".")[0])):
        return (
            f"This torch needs a driver for CUDA {built}, and the driver is for CUDA {driver}. "
            f"Upgrade it (580 or later runs CUDA 13), or install a torch built for CUDA {driver}."
        )
    with warnings.catch_warnings(action="ignore"):  # torch's own words for the same faults
        gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if index >= gpus:
            return f"torch finds {gpus} CUDA GPUs, numbered from 0."
        major, minor = torch.cuda.get_device_capability(index)
        least = min(int(re.sub(r"\D", "", arch)) for arch in torch.cuda.get_arch_list())
    if 10 * major + minor < least:
        return (
            f"The GPU has compute capability {major}.{minor}, and this torch needs {least / 10}. "
            "Install a torch built for CUDA 12.6, which runs on older GPUs."
        )
    return None
