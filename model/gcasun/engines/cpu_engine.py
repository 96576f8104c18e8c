"""Runs the network on the CPU, compiled by OpenVINO from its one definition in torch."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gcasun.checkpoints.format import Checkpoint
from gcasun.engines.engine import Precision, Row, Stage, StagedEngine
from gcasun.engines.graph_cache import graphs_of
from gcasun.engines.runtime import core, openvino
from gcasun.errors import DeviceError

_TYPES = {"float32": ("f32", "FP32"), "bfloat16": ("bf16", "BF16"), "float16": ("f16", "FP16")}


class CpuEngine(StagedEngine):
    """Runs windows one by one. That is as fast as a batch, and no window can affect another."""

    device = "cpu"
    best_batch = 4

    def __init__(
        self, checkpoint: Checkpoint, precision: Precision, threads: int, *, eagerly: bool = False
    ) -> None:
        """Unless `eagerly`, a stage that not every count needs is compiled at its first use."""
        super().__init__(checkpoint.metadata.network)
        if precision == "auto":
            native = core().get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino.Type.bf16
            precision = "bfloat16" if native else "float32"
        self.precision = precision
        number_type, capability = _TYPES[precision]
        if capability not in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
            raise DeviceError(f"This CPU cannot compute in {precision}. Use float32.")
        self._settings = {
            "INFERENCE_PRECISION_HINT": number_type,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,  # replicas on one machine would pin the same cores
        }
        self._graphs = graphs_of(checkpoint)
        self._requests: dict[str, Any] = {}
        self._lock = threading.Lock()
        stages = {name.partition(".")[0] for name in self._graphs}
        with ThreadPoolExecutor(threads) as pool:  # compiling a stage keeps only one core busy
            list(pool.map(self._request, stages if eagerly else stages - {"prior", "describe"}))

    def _run(self, stage: Stage, rows: Sequence[Row]) -> list[Row]:
        [row] = rows
        with self._lock:
            try:
                outputs = self._request(stage).infer([one[None] for one in row]).to_tuple()
            except RuntimeError as error:
                if "alloc" in str(error):  # std::bad_alloc has no Python type of its own
                    raise MemoryError(str(error)) from error
                raise
        return [tuple(one[0] for one in outputs)]

    def _request(self, stage: str) -> Any:
        if stage not in self._requests:
            parts = f"{stage}.xml", f"{stage}.bin"
            model = core().read_model(*(self._graphs[name] for name in parts))
            compiled = core().compile_model(model, "CPU", self._settings)
            self._requests[stage] = compiled.create_infer_request()
            for name in parts:
                del self._graphs[name]
        return self._requests[stage]
