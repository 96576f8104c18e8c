"""Runs the network on a GPU, by replaying a CUDA graph that was captured for each batch size."""

import copy
import logging
import threading
from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor
from torch._dynamo.exc import TorchDynamoException

from gcasun.checkpoints.format import Checkpoint
from gcasun.engines.devices import Precision, resolve_precision
from gcasun.engines.engine import Densities, OnBytes, Windows
from gcasun.errors import DeviceError
from gcasun.network.presets import WINDOW_PX

_log = logging.getLogger(__name__)
_Forward = Callable[[Tensor], Tensor]
# Largest first, so that the others fit in its memory. torch compiles three times for them: for
# the first size, for any size, and for 1.
_BATCHES = (32, 16, 8, 4, 2, 1)
_AUTHORS_BATCHES = (8, 4, 2, 1)  # each tensor of their head takes 150 MB a window


class CudaEngine:
    """All compiling and capturing is done here at the start, and none in a call."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        device: torch.device,
        precision: Precision = "auto",
        *,
        compiled: bool = False,
    ) -> None:
        self.device = device
        self.precision = resolve_precision(precision, device)
        self._uploads, self._compute = torch.cuda.Stream(device), torch.cuda.Stream(device)
        self._lock = threading.Lock()
        sizes = _AUTHORS_BATCHES if checkpoint.metadata.network.is_authors else _BATCHES
        with torch.cuda.device(device), torch.cuda.stream(self._compute), torch.no_grad():
            # Graphs hold the addresses of the weights, and no reference to them.
            self._network = for_inference(checkpoint, device, getattr(torch, self.precision))
            self._graphs = _capture(self._network, sizes, self._compute, compiled=compiled)
        self.best_batch = 2 * self._graphs[0].size
        """Two replays, so that one's windows are uploaded during the other."""

    def __call__(self, windows: Windows) -> Densities:
        try:
            parts = torch.from_numpy(windows).split(self._graphs[0].size)
            with torch.cuda.device(self.device):
                densities = [self._enqueue(part.pin_memory()) for part in parts]
                self._compute.record_event().synchronize()
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from error
        return torch.cat(densities).numpy()

    def _enqueue(self, pinned: Tensor) -> Tensor:
        """Returns at once, with a tensor that is filled when the compute stream gets to it."""
        graph = next(one for one in reversed(self._graphs) if one.size >= len(pinned))
        with self._lock:
            with torch.cuda.stream(self._uploads):
                uploaded = pinned.to(self.device, non_blocking=True)
            uploaded.record_stream(self._compute)
            self._compute.wait_stream(self._uploads)
            with torch.cuda.stream(self._compute):
                return graph(uploaded).to("cpu", non_blocking=True, copy=True)


def for_inference(checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> OnBytes:
    """A copy with its weights in `dtype`. Autocast would cast every one of them at each replay."""
    network = copy.deepcopy(checkpoint.network)
    network.fuse_attention()
    return OnBytes(network, dtype).to(device, dtype)


class _Graph:
    """One batch size. Its result lasts until any graph of its pool is next replayed."""

    def __init__(
        self, forward: _Forward, size: int, stream: torch.cuda.Stream, first: "_Graph | None"
    ) -> None:
        self.size = size
        shape = size, WINDOW_PX, WINDOW_PX, 3
        self._windows = torch.zeros(shape, dtype=torch.uint8, device=stream.device)
        for _ in range(2):  # compiles, and makes the libraries' handles, which capture forbids
            forward(self._windows)
        self._graph: torch.cuda.CUDAGraph = torch.cuda.CUDAGraph()
        pool = first._graph.pool() if first else None
        with torch.cuda.graph(self._graph, pool, stream, "thread_local"):  # others may be counting
            self._densities = forward(self._windows)

    def __call__(self, windows: Tensor) -> Tensor:
        self._windows[: len(windows)].copy_(windows)
        self._graph.replay()
        return self._densities[: len(windows)]


def _capture(
    network: OnBytes, sizes: tuple[int, ...], stream: torch.cuda.Stream, *, compiled: bool
) -> list[_Graph]:
    """A graph for each size that fits in memory."""
    forward: _Forward = torch.compile(network) if compiled else network
    graphs: list[_Graph] = []
    try:
        for size in sizes:
            with suppress(torch.OutOfMemoryError):
                graphs.append(_Graph(forward, size, stream, graphs[0] if graphs else None))
    except TorchDynamoException as error:
        # It needs a C compiler, a recent GPU and a folder that it can write to and run from.
        _log.warning("Running without compiled kernels, which is slower: %s", error)
        return _capture(network, sizes, stream, compiled=False)
    if not graphs:
        raise DeviceError(f"{stream.device} has too little free memory for one window.")
    return graphs
