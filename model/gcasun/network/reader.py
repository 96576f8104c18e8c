"""The parts that let queries steer the decoder. Each starts as a no-op, for trained weights."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from timm.layers.mlp import Mlp
from torch import Tensor, nn

from gcasun.network.gates import HEAD_WIDTH
from gcasun.network.queries import APPEARANCE_WIDTH, QUERY_WIDTH, Role

CUE_WIDTH = 32
_LIKENESSES = 4  # respects in which a cell is compared with a query, each free to learn its own


def silent_linear(width_in: int, width_out: int) -> nn.Linear:
    linear = nn.Linear(width_in, width_out)
    nn.init.zeros_(linear.weight)
    nn.init.zeros_(linear.bias)
    return linear


def projection(width_in: int, width_out: int) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(width_in), nn.Linear(width_in, width_out))


def halved(tokens: Tensor) -> Tensor:
    return F.avg_pool2d(tokens.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


def doubled(tokens: Tensor) -> Tensor:
    """Each token as a 2x2 block."""
    return tokens[:, :, None, :, None].expand(-1, -1, 2, -1, 2, -1).flatten(3, 4).flatten(1, 2)


class Appearance(nn.Module):
    """What each cell of the second level looks like, from its colour and all three levels."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.levels = nn.ModuleList(projection(width, APPEARANCE_WIDTH) for width in widths)
        self.colour = nn.Linear(3, APPEARANCE_WIDTH)
        self.mlp = Mlp(APPEARANCE_WIDTH)
        self.norm = nn.LayerNorm(APPEARANCE_WIDTH)

    def forward(self, colours: Tensor, fine: Tensor, middle: Tensor, coarse: Tensor) -> Tensor:
        x = self.colour(colours) + self.levels[0](halved(fine)) + self.levels[1](middle)
        x = x + doubled(self.levels[2](coarse))
        appearance: Tensor = self.norm(x + self.mlp(x))
        return appearance


class Matcher(nn.Module):
    """Cues for each cell: how like the queries it is, and what is being asked.

    A cosine needs no training to hold for a new sort of object, which attention's weights do.
    The first cue is taught to be the logit that the cell is on an object that was asked for.
    """

    def __init__(self) -> None:
        super().__init__()
        self.mlp = Mlp(3 * _LIKENESSES + len(Role) + 2, 2 * CUE_WIDTH, CUE_WIDTH)

    def forward(self, appearance: Tensor, queries: Tensor) -> Tensor:
        looks, roles, size = queries.split([APPEARANCE_WIDTH, len(Role), 2], -1)
        cells, looks = _directions(appearance.flatten(1, 2)), _directions(looks)
        likeness = cells @ looks.transpose(2, 3) + 1  # (batch, likenesses, cells, queries), 0..2
        wanted = (roles[..., Role.SORT] + roles[..., Role.KIND])[:, None, None]
        shares = wanted / wanted.sum(-1, keepdim=True).clamp(min=1)
        against = roles[..., Role.AGAINST][:, None, None]
        likenesses = [
            (likeness * wanted).amax(-1),
            (likeness * shares).sum(-1),
            (likeness * against).amax(-1),
        ]
        by_cell = 2 * torch.cat(likenesses, 1).transpose(1, 2) - 2
        asked = torch.cat([roles.amax(1), (size * shares[:, 0, 0, :, None]).sum(1)], -1)
        cues: Tensor = self.mlp(
            torch.cat([by_cell, asked[:, None].expand(-1, by_cell.shape[1], -1)], -1)
        )
        return cues.reshape(*appearance.shape[:3], CUE_WIDTH)


def _directions(vectors: Tensor) -> Tensor:
    """From (batch, n, width) to unit vectors, (batch, likenesses, n, width / likenesses)."""
    parts: Tensor = vectors.unflatten(-1, (_LIKENESSES, -1)).transpose(1, 2)
    return parts * (parts.square().sum(-1, keepdim=True) + 1e-3).rsqrt()


class Survey(nn.Module):
    """Each coarse token attends to all the others and to the queries, to settle what counts."""

    def __init__(self, width: int, depth: int = 2) -> None:
        super().__init__()
        self.embed = Mlp(QUERY_WIDTH, APPEARANCE_WIDTH, width)
        self.blocks = nn.ModuleList(_SurveyBlock(width) for _ in range(depth))

    def forward(self, tokens: Tensor, queries: Tensor) -> Tensor:
        x, asked = tokens.flatten(1, 2), self.embed(queries)
        present = queries[..., APPEARANCE_WIDTH : APPEARANCE_WIDTH + len(Role)].sum(-1).detach()
        bias = F.pad((present - 1) * 1e4, (x.shape[1], 0))[:, None, None]  # hides the padding
        for block in self.blocks:
            x = block(x, asked, bias)
        return x.reshape(tokens.shape)


class _SurveyBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.out = silent_linear(width, width)
        self.mlp = nn.Sequential(*projection(width, width), nn.GELU(), silent_linear(width, width))
        self.heads = max(1, width // (2 * HEAD_WIDTH))
        self.fused_attn = True  # as timm's blocks name it

    def forward(self, x: Tensor, asked: Tensor, bias: Tensor) -> Tensor:
        tokens = self.norm(x)
        keys, values = self.key_value(torch.cat([tokens, self.norm(asked)], 1)).chunk(2, -1)
        queries, keys, values = (
            one.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for one in (self.query(tokens), keys, values)
        )
        bias = bias.to(keys.dtype)
        if self.fused_attn:
            attended = F.scaled_dot_product_attention(queries, keys, values, bias)
        else:
            attended = (queries * keys.shape[-1] ** -0.5 @ keys.mT + bias).softmax(-1) @ values
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        result: Tensor = x + self.mlp(x)
        return result
