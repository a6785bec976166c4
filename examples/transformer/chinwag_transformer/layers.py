"""What the encoder and the decoder are both made of. Each block normalises its input first."""

import torch
from pydantic import Field
from torch import Tensor, nn

from chinwag.core import BaseOptions


class StackOptions(BaseOptions):
    layers: int = Field(2, ge=1)
    """Blocks, one after another."""
    heads: int = Field(4, ge=1)
    """Attention heads in each block."""
    hidden: int | None = Field(None, ge=1)
    """The blocks' width; `model.hidden` if not given."""


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """`[...]` to `[..., width]`. Nothing is learnt, so no length is too great."""
    rates = 1e-4 ** (torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[..., None] * rates
    return torch.cat([angles.sin(), angles.cos()], -1)[..., :width]


class MultiHead(nn.Module):
    """Keys and values are made apart from attending, so that they can be kept."""

    def __init__(self, width: int, item_width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.size = heads, -(-width // heads)
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, heads * self.size)
        self.pair = nn.Linear(item_width, 2 * heads * self.size, bias=False)
        self.out = nn.Sequential(nn.Linear(heads * self.size, width), nn.Dropout(dropout))

    def pairs(self, items: Tensor) -> Tensor:
        """`[N, L, item_width]` to keys and values, `[N, L, 2, heads, size]`."""
        return self.pair(items).unflatten(2, (2, self.heads, self.size))

    def forward(self, x: Tensor, pairs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Add to `x` `[N, K, width]` what it attends to. `mask` broadcasts to `[N, K, L]`.

        Also returns the heads' mean weights, `[N, K, L]`.
        """
        queries = self.query(self.norm(x)).unflatten(2, (self.heads, self.size)).transpose(1, 2)
        keys, values = pairs.permute(2, 0, 3, 1, 4)
        scores, mask = queries @ keys.mT * self.size**-0.5, mask.unsqueeze(-3)
        weights = scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(3) * mask
        return x + self.out((weights @ values).transpose(1, 2).flatten(2)), weights.mean(1)


class FeedForward(nn.Sequential):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.GELU(),
            nn.Linear(4 * width, width),
            nn.Dropout(dropout),
        )
