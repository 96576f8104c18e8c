"""The network cut into the stages that engines run, each a function of tensors alone."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gcasun.engines.engine import Stage
from gcasun.network.guided import Encoded, GuidedGCASUN
from gcasun.network.presets import WINDOW_PX
from gcasun.network.queries import MAX_QUERIES, QUERY_WIDTH
from gcasun.network.unet import GCASUN


class OnBytes(nn.Module):
    """The whole network: from uint8 RGB, (n, 384, 384, 3), to the density, with no example."""

    def __init__(self, network: GCASUN) -> None:
        super().__init__()
        self.network = network
        self.eval()

    def forward(self, windows: Tensor) -> tuple[Tensor, ...]:
        return (self.network(self._images(windows)),)

    def _images(self, windows: Tensor) -> Tensor:
        dtype = next(self.network.embed.parameters()).dtype
        return windows.permute(0, 3, 1, 2).to(dtype) / 255


class _Encode(OnBytes):
    network: GuidedGCASUN

    def forward(self, windows: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.encode(self._images(windows))[0])


class _Prior(OnBytes):
    network: GuidedGCASUN

    def forward(self, windows: Tensor) -> tuple[Tensor, ...]:
        return (self.network.prior(self._images(windows)),)


class _OnFeatures(nn.Module):
    def __init__(self, network: GuidedGCASUN) -> None:
        super().__init__()
        self.network = network
        self.eval()


class _Describe(_OnFeatures):
    def forward(
        self, colours: Tensor, fine: Tensor, middle: Tensor, coarse: Tensor, prior: Tensor
    ) -> tuple[Tensor, ...]:
        fused = self.network.fusion(coarse, prior)
        return (self.network.appearance(colours, fine, middle, fused),)


class _Read(_OnFeatures):
    def forward(
        self,
        colours: Tensor,
        fine: Tensor,
        middle: Tensor,
        coarse: Tensor,
        prior: Tensor,
        queries: Tensor,
    ) -> tuple[Tensor, ...]:
        context = self.network.relate(Encoded(colours, fine, middle, coarse), prior)
        return tuple(self.network.read(context, queries.to(colours.dtype)))


def stages_of(network: GCASUN) -> dict[Stage, nn.Module]:
    if isinstance(network, GuidedGCASUN):
        return {
            "encode": _Encode(network),
            "prior": _Prior(network),
            "describe": _Describe(network),
            "read": _Read(network),
        }
    return {"read": OnBytes(network)}


@torch.no_grad()
def example_inputs(stages: dict[Stage, nn.Module]) -> dict[Stage, Sequence[Tensor]]:
    """For one window, on the stages' device."""
    device = next(stages["read"].parameters()).device
    windows = torch.zeros(1, WINDOW_PX, WINDOW_PX, 3, dtype=torch.uint8, device=device)
    inputs: dict[Stage, Sequence[Tensor]] = dict.fromkeys(stages, (windows,))
    if "encode" in stages:
        queries = torch.zeros(1, MAX_QUERIES, QUERY_WIDTH, device=device)
        features = *stages["encode"](windows), *stages["prior"](windows)
        inputs["describe"] = tuple(one.contiguous() for one in features)
        inputs["read"] = *inputs["describe"], queries
    return inputs
