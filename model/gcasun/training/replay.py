"""Learns from a sample more than once for one pass through frozen encoders."""

from collections import deque
from collections.abc import Sequence

import torch
from torch import Tensor

_KEPT_BYTES = 2 * 2**30  # a few hundred steps, so that a batch is half forgotten when it returns


class Replay:
    """The encoders and the making of a scene are two fifths of a step on a CPU."""

    def __init__(self, replays: int) -> None:
        self._replays = replays
        self._kept: deque[Sequence[Tensor]] = deque()

    def __call__(self, fresh: Sequence[Tensor]) -> Sequence[Tensor]:
        """Each tensor has a row for each window. Those of earlier batches follow its own."""
        if not self._replays:
            return fresh
        if not self._kept or self._kept[0][0].shape != fresh[0].shape:
            self._kept = deque(maxlen=max(1, _KEPT_BYTES // sum(one.nbytes for one in fresh)))
        chosen = torch.randperm(len(self._kept))[: self._replays].tolist()
        earlier = [self._kept[index] for index in chosen]
        self._kept.append([one.clone() for one in fresh])  # or it would hold the loader's files
        return [torch.cat(parts) for parts in zip(fresh, *earlier, strict=True)]
