"""Checks for attention modules."""

from typing import Any

import torch
from torch import Tensor

from chinwag.core.batch import Batch
from chinwag.core.components import Attention, Memories, Tensors, per_row
from chinwag.core.testing.rig import QUERY, embed
from chinwag.core.testing.trial import TWINS, Trial, same, shaped


def check_attention(cls: type[Attention], /, **options: Any) -> None:
    """Raise `ConformanceError` unless an attention module keeps its contract."""
    trial = _AttentionTrial(cls, options)
    trial.run(trial.reordering)


def _queries(batch: Batch, beams: int = 2) -> Tensor:
    """`[N * beams, QUERY]`, different for each beam."""
    last = batch.tokens[batch.turns.first[batch.previous_turn]]
    return embed(last, beams * QUERY).view(-1, QUERY)


class _AttentionTrial(Trial):
    kind, arguments = "attention", (QUERY,)

    def outputs(self, module: Any, batch: Batch, memories: Memories) -> Tensors:
        return {"attended": module(_queries(batch), module.prepare(memories, "a."), "a.")[0]}

    def weights(self, module: Any, batch: Batch, memories: Memories) -> list[tuple[Tensor, Tensor]]:
        _, weights = module(_queries(batch), module.prepare(memories))
        return [(weights, per_row(memories.sequence(module.over)[1], len(weights)))]

    def interleaved(self, module: Any) -> Tensors:
        (batch, memories), (other, others) = map(self.inputs, TWINS)
        module(_queries(other), module.prepare(others))
        memory = module.prepare(memories)
        module(_queries(other), module.prepare(others))
        return {"attended": module(_queries(batch), memory)[0]}

    def widths(self) -> None:
        """Size layers from `query_width` and `self.width`. `score` takes `[N, K, query_width]` and
        gives `[N, K, L]`; `keys` keeps N on axis 0."""
        module, (batch, memories) = self.build(), self.inputs()
        count, length = memories.sequence(module.over)[1].shape
        memory = module.prepare(memories)
        for name, tensor in memory.items():
            shaped(f"The memory {name!r}", tensor, count, *tensor.shape[1:])
        for beams in (1, 3):
            attended, weights = module(_queries(batch, beams), memory)
            shaped("The attended vector", attended, count * beams, module.width)
            shaped("The weights", weights, count * beams, length)

    def reordering(self) -> None:
        """Score each of the K queries by itself: they are beams, or a reply's later tokens."""
        module, (batch, memories) = self.build(), self.inputs()
        queries, memory = _queries(batch, 3), module.prepare(memories)
        rows = (torch.arange(0, len(queries), 3)[:, None] + torch.tensor([2, 0])).flatten()
        expected, found = module(queries, memory)[0][rows], module(queries[rows], memory)[0]
        same({"attended": expected}, {"attended": found}, "with the other queries of its row")
