"""What the counting pipeline needs of a network."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Windows = NDArray[np.uint8]
"""RGB, (n, 384, 384, 3)."""
Densities = NDArray[np.float32]
"""Objects per cell, (n, cells, cells)."""
Engine = Callable[[Windows], Densities]
"""Takes any number of windows, from any thread. Raises MemoryError if fewer might fit."""


class OnBytes(nn.Module):
    """The network as engines and exports run it: from `Windows` to `Densities`."""

    def __init__(self, network: nn.Module, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.network = network
        self.dtype = dtype
        self.eval()

    def forward(self, windows: Tensor) -> Tensor:
        density: Tensor = self.network(windows.permute(0, 3, 1, 2).to(self.dtype) / 255)
        return density
