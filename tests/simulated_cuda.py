"""Streams and graphs on the CPU. They check the engine's own logic, and nothing about a GPU."""

from contextlib import nullcontext
from unittest.mock import Mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gcasun.engines import cuda_engine


class Graph(TorchDispatchMode):
    """Like a CUDA graph, it replays operations into the memory that they first used."""

    def __init__(self):
        super().__init__()
        self._operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation is not torch.ops.aten._local_scalar_dense.default, "capture forbids a wait"
        result = operation(*args, **kwargs or {})
        if not operation.is_view:
            self._operations.append((operation, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        for operation, args, kwargs, result in self._operations:
            again = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(result), tree_leaves(again), strict=True):
                old.copy_(new)


def simulate(monkeypatch):
    monkeypatch.setattr(torch.cuda, "Stream", lambda device: Mock(device=device))
    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr(torch.cuda, "graph", lambda graph, pool, stream, mode: graph)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    monkeypatch.setattr(torch.cuda, "graph_pool_handle", lambda: None)
    monkeypatch.setattr(torch.cuda, "Event", Mock())
    monkeypatch.setattr(
        cuda_engine, "_pinned", lambda shape, dtype: torch.empty(shape, dtype=dtype)
    )
