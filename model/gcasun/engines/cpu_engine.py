"""Runs the network on the CPU, compiled by OpenVINO from its one definition in torch."""

import io
import sys
import tempfile
import threading
import warnings
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import torch

from gcasun.checkpoints.format import Checkpoint
from gcasun.engines.devices import Precision, resolve_precision
from gcasun.engines.engine import Densities, OnBytes, Windows
from gcasun.engines.graph_cache import graph_path, keep_graph
from gcasun.errors import DeviceError
from gcasun.network.presets import WINDOW_PX

# OpenVINO reports usage over the network, unless its telemetry package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
import openvino  # noqa: E402

_WINDOW = (1, WINDOW_PX, WINDOW_PX, 3)
_PARTS = ("graph.xml", "graph.bin")
_TYPES = {"float32": ("f32", "FP32"), "bfloat16": ("bf16", "BF16"), "float16": ("f16", "FP16")}


class CpuEngine:
    """Runs windows one by one. That is as fast as a batch, and no window can affect another."""

    device = torch.device("cpu")
    best_batch = 4

    def __init__(self, checkpoint: Checkpoint, precision: Precision = "auto") -> None:
        self.precision = resolve_precision(precision, self.device)
        number_type, capability = _TYPES[self.precision]
        settings = {
            "INFERENCE_PRECISION_HINT": number_type,
            "INFERENCE_NUM_THREADS": torch.get_num_threads(),
            "ENABLE_CPU_PINNING": False,  # replicas on one machine would pin the same cores
        }
        core = _core()
        able = core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        if capability not in able:
            raise DeviceError(f"This CPU cannot compute in {self.precision}. Use float32.")
        compiled = core.compile_model(core.read_model(*_graph(checkpoint)), "CPU", settings)
        self._request = compiled.create_infer_request()
        self._lock = threading.Lock()

    def __call__(self, windows: Windows) -> Densities:
        with self._lock:
            try:
                return np.concatenate([self._request.infer(window[None])[0] for window in windows])
            except RuntimeError as error:
                if "alloc" in str(error):  # std::bad_alloc has no Python type of its own
                    raise MemoryError(str(error)) from error
                raise


@cache
def _core() -> openvino.Core:
    """Kept for good: a process that made and dropped a core for each engine has crashed."""
    return openvino.Core()


def _graph(checkpoint: Checkpoint) -> list[bytes]:
    """The structure and the weights in OpenVINO's form: from the cache, or converted anew."""
    path = graph_path(checkpoint.sha256, openvino.__version__)
    # A zip file, for its checksums.
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in _PARTS]
    from gcasun.engines.rewrites import with_cheaper_upsampling  # noqa: PLC0415 - imports timm

    network = OnBytes(with_cheaper_upsampling(checkpoint.network))
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):  # of tracing a fixed shape
        example = torch.zeros(_WINDOW, dtype=torch.uint8)
        model = openvino.convert_model(network, example_input=example, input=[_WINDOW])
    with tempfile.TemporaryDirectory() as folder:
        openvino.save_model(model, Path(folder, _PARTS[0]), compress_to_fp16=False)
        parts = [Path(folder, name).read_bytes() for name in _PARTS]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, part in zip(_PARTS, parts, strict=True):
            archive.writestr(name, part)
    keep_graph(path, packed.getbuffer())
    return parts
