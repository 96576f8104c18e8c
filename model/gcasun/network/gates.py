"""The paper's three gates: GCAM, GEFS and GAFU.

The paper writes sigma for both softmax and its gates. Every gate here is a sigmoid: a softmax
over one value is the constant 1, and one over channels shrinks every channel.
"""

import torch
import torch.nn.functional as F
from timm.layers.mlp import Mlp
from timm.models.vision_transformer import Block
from torch import Tensor, nn

HEAD_WIDTH = 32
"""Channels to an attention head, as in Swin."""


class Gate(nn.Sequential):
    """sigma(MLP(x)): a weight between 0 and 1 for each channel of each token."""

    def __init__(self, width: int) -> None:
        super().__init__(Mlp(width, max(width // 4, HEAD_WIDTH)), nn.Sigmoid())


class TokenGate(nn.Module):
    """sigma(MLP(x)), one weight to a token, relative to the image's other tokens.

    Left absolute, training drives all the logits up until the mask is a constant 1.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = Mlp(width, HEAD_WIDTH, 1, bias=(True, False))

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.mlp(x)
        return (logits - logits.mean((1, 2), keepdim=True)).sigmoid()


class GCAM(nn.Module):
    """Gated Context-Aware Modulation (eq. 3 and 4).

    Departures from the paper:

    - The MLP of eq. 3 reads S F_proj, the support that a token gets from its likes, and not the
      rows of S, whose length and order would tie the weights to an input size and to positions.
    - Keys are averaged over `key_pooling` squared tokens: the full S has 85 M entries at level 1.
    - M multiplies LN(F), not F. LN(F * M) is the same for every positive scalar M.
    - Eq. 4 is added to the input and starts at zero, so pretrained blocks see what they expect.
    """

    def __init__(self, width: int, key_pooling: int) -> None:
        super().__init__()
        self.key_pooling = key_pooling
        self.norm_in = nn.LayerNorm(width)
        self.compress = Mlp(width, width // 2, HEAD_WIDTH)
        self.gate = TokenGate(2 * HEAD_WIDTH + 1)
        self.widen = nn.Linear(HEAD_WIDTH, width)
        self.norm_out = nn.LayerNorm(width)
        self.linear = nn.Linear(width, width)
        nn.init.zeros_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.modulate(x)[0]

    def modulate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The result and the mask M, which training can teach to find the objects."""
        features = self.norm_in(x)
        projected = self.compress(features)
        score = projected.mean(-1, keepdim=True)
        mask = self.gate(torch.cat([self._support(projected), projected, score], -1))
        modulated: Tensor = self.linear(self.norm_out(features * mask + self.widen(projected)))
        if not self.linear.weight.requires_grad:  # a frozen encoder then needs no backward pass
            modulated = modulated.detach()
        return x + modulated, mask

    def _support(self, projected: Tensor) -> Tensor:
        pooled = F.avg_pool2d(projected.permute(0, 3, 1, 2), self.key_pooling)
        keys = pooled.permute(0, 2, 3, 1).flatten(1, 2).unsqueeze(1).contiguous()
        queries = projected.flatten(1, 2).unsqueeze(1)
        return F.scaled_dot_product_attention(queries, keys, keys).reshape(projected.shape)


class GlobalAttention(nn.Module):
    """Attn(Attn(x)) of eq. 5: two ViT blocks in which every token sees every other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            *(Block(width, width // HEAD_WIDTH, qkv_bias=True) for _ in range(2))
        )

    def forward(self, x: Tensor) -> Tensor:
        attended: Tensor = self.blocks(x.flatten(1, 2))
        return attended.reshape(x.shape)


class GEFS(nn.Module):
    """Gated Enhanced Feature Selector (eq. 5)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = Gate(width)
        self.attention = GlobalAttention(width)

    def forward(self, x: Tensor) -> Tensor:
        selected: Tensor = self.gate(x) * self.attention(x)
        return x + selected


class GAFU(nn.Module):
    """Gated Adaptive Fusion Unit (eq. 6). `DecoderStage` holds the Linear that follows it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = Gate(width)

    def forward(self, skip: Tensor) -> Tensor:
        weights: Tensor = self.gate(skip)
        return skip + weights * skip
