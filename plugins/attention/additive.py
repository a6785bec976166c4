"""Additive attention (Bahdanau et al. 2014), with the extra input of TAJA's Eq. 8 and 10."""

import torch
from pydantic import Field
from torch import Tensor, nn

from chinwag.core.components import Attention, Memories
from chinwag.core.nn import LoopLinear
from chinwag.core.wiring import Wiring


class Additive(Attention):
    """score = v · tanh(W query + U item + G given)."""

    class Options(Attention.Options):
        given: tuple[str, ...] = ()
        """Vectors that also bear on the weights."""
        hidden: int | None = Field(None, ge=1)
        """Its width; `model.hidden` if not given."""

    def __init__(self, options: Options, wiring: Wiring, query_width: int) -> None:
        super().__init__(options, wiring, query_width)
        hidden = options.hidden or wiring.hidden
        given = wiring.width(options.given)
        self.query = LoopLinear(query_width, hidden)
        self.item = nn.Linear(self.width, hidden)
        self.given = nn.Linear(given, hidden, bias=False) if given else None
        self.out = nn.Linear(hidden, 1, bias=False)

    def keys(self, values: Tensor, memories: Memories) -> Tensor:
        keys = self.item(values)
        if self.given is not None:
            keys = keys + self.given(memories.joined(self.options.given))[:, None]
        return 2 * keys

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        # tanh(x) = 2 sigmoid(2x) - 1, the softmax ignores the constant, and sigmoid is far faster.
        mixed = torch.add(keys[:, None], self.query(queries)[:, :, None], alpha=2).sigmoid_()
        return 2 * (mixed @ self.out.weight[0])
