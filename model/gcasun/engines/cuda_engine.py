"""Runs the network on a GPU, by replaying a CUDA graph of each stage for each batch size."""

import copy
import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import joblib
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch._dynamo.exc import TorchDynamoException
from torch._inductor import config as inductor

from gcasun.checkpoints.format import Checkpoint
from gcasun.engines.engine import Precision, Reading, Row, Stage, StagedEngine, Task
from gcasun.engines.stages import example_inputs, stages_of
from gcasun.errors import DeviceError
from gcasun.network.unet import GCASUN

_log = logging.getLogger(__name__)
_Forward = Callable[..., Sequence[Tensor]]
# Largest first, so that the others fit in its memory. torch compiles each stage twice for them:
# for any size, and for 1.
_BATCHES = (32, 16, 8, 4, 2, 1)


class CudaEngine(StagedEngine):
    """All compiling and capturing is done here at the start, and none in a call."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str,
        precision: Precision = "auto",
        *,
        compiled: bool = False,
    ) -> None:
        config = checkpoint.metadata.network
        super().__init__(config)
        self.device = device
        # float16 is as fast as bfloat16 here, with three more bits.
        self.precision = "float16" if precision == "auto" else precision
        self._stream = torch.cuda.Stream(torch.device(device))
        self._lock = threading.Lock()
        dtype = getattr(torch, self.precision)
        with (
            torch.cuda.device(device),
            torch.cuda.stream(self._stream),
            torch.no_grad(),
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False),  # float32 means float32
            inductor.patch(compile_threads=joblib.cpu_count()),  # its own count ignores quotas
        ):
            # Graphs hold the addresses of the weights, and no reference to them.
            self._stages = stages_of(for_inference(checkpoint, device, dtype))
            sizes = [size for size in _BATCHES if size <= config.largest_batch]
            self._graphs = _capture(self._stages, sizes, self._stream, compiled=compiled)
            self._no_prior = torch.tensor(self._no_prior, dtype=dtype, device=device)
            self._no_queries = torch.tensor(self._no_queries, device=device)
        self._at_once = self._graphs["read"][0].size
        self.best_batch = 2 * self._at_once  # one part is gathered while the other is computed

    def __call__(self, tasks: Sequence[Task]) -> list[Reading]:
        try:
            with self._lock, torch.cuda.device(self.device), torch.cuda.stream(self._stream):
                readings = super().__call__(tasks)
                filled = self._stream.record_event(torch.cuda.Event(blocking=True))
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from error
        filled.synchronize()  # asleep, since replicas share the cores
        return readings

    def _run(self, stage: Stage, rows: Sequence[Row]) -> list[Row]:
        graph = next(one for one in reversed(self._graphs[stage]) if one.size >= len(rows))
        return graph(rows)

    def _to_device(self, arrays: Sequence[NDArray[Any]]) -> Sequence[Any]:
        dtype = getattr(torch, arrays[0].dtype.name)
        pinned = _pinned((len(arrays), *arrays[0].shape), dtype)
        np.stack(arrays, out=pinned.numpy())
        return pinned.to(self.device, non_blocking=True).unbind()

    def _to_host(self, outputs: Sequence[Any]) -> Sequence[NDArray[np.floating]]:
        """Returns at once, with arrays that are filled when the stream gets to them."""
        stacked = torch.stack(list(outputs))
        dtype = (
            torch.float32 if stacked.dtype == torch.bfloat16 else stacked.dtype
        )  # numpy has none
        return list(_pinned(stacked.shape, dtype).copy_(stacked, non_blocking=True).numpy())


def for_inference(checkpoint: Checkpoint, device: str, dtype: torch.dtype) -> GCASUN:
    """A copy with its weights in `dtype`. Autocast would cast every one of them at each replay."""
    network = copy.deepcopy(checkpoint.network)
    network.fuse_attention()
    return network.to(device, dtype).requires_grad_(False)


def _pinned(shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    return torch.empty(shape, dtype=dtype, pin_memory=True)


class _Graph:
    """One stage at one batch size."""

    def __init__(
        self, forward: _Forward, inputs: Sequence[Tensor], stream: torch.cuda.Stream, pool: Any
    ) -> None:
        self.size = len(inputs[0])
        self._inputs = inputs
        self._graph: torch.cuda.CUDAGraph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, pool, stream, "thread_local"):  # others may be counting
            self._outputs = forward(*inputs)

    def __call__(self, rows: Sequence[Row]) -> list[Row]:
        for static, column in zip(self._inputs, zip(*rows, strict=True), strict=True):
            torch.stack(column, out=static[: len(rows)])
        self._graph.replay()
        # Copies, since the next replay of any graph in the pool may write over the outputs.
        copies = (
            one[: len(rows)].clone(memory_format=torch.contiguous_format) for one in self._outputs
        )
        return list(zip(*(one.unbind() for one in copies), strict=True))


def _capture(
    stages: Mapping[Stage, Any], sizes: Sequence[int], stream: torch.cuda.Stream, *, compiled: bool
) -> dict[Stage, list[_Graph]]:
    """Graphs for each size that fits in memory.

    All that may fail is tried before the first capture: dropping a graph frees the stream's
    workspace, which the other graphs go on using.
    """
    too_little = DeviceError(f"{stream.device} has too little free memory for one window.")
    try:
        examples = example_inputs(dict(stages))
    except torch.OutOfMemoryError:
        raise too_little from None
    forwards = {name: torch.compile(one) if compiled else one for name, one in stages.items()}
    try:
        inputs = _rehearse(forwards, examples, sizes)
    except TorchDynamoException as error:
        # It needs a C compiler, a recent GPU and a folder that it can write to and run from.
        _log.warning("Running without compiled kernels, which is slower: %s", error)
        forwards = dict(stages)
        inputs = _rehearse(forwards, examples, sizes)
    if not inputs:
        raise too_little
    pool = torch.cuda.graph_pool_handle()
    return {
        name: [_Graph(forward, of_size[name], stream, pool) for of_size in inputs]
        for name, forward in forwards.items()
    }


def _rehearse(
    forwards: Mapping[Stage, _Forward],
    examples: Mapping[Stage, Sequence[Tensor]],
    sizes: Sequence[int],
) -> list[dict[Stage, list[Tensor]]]:
    """Compiles, and makes the libraries' handles. Gives the inputs of each size that could run."""
    fitting = []
    for size in sizes:
        with suppress(torch.OutOfMemoryError):
            inputs = {
                name: [one.new_zeros(size, *one.shape[1:]) for one in example]
                for name, example in examples.items()
            }
            for name, forward in forwards.items():
                for one in inputs[name] if size > 1 else ():
                    torch._dynamo.maybe_mark_dynamic(one, 0)
                forward(*inputs[name])
                forward(*inputs[name])
            fitting.append(inputs)
    return fitting
