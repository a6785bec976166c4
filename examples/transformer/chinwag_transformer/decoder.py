"""A decoder whose state is its key/value cache. Search reorders that like any other state."""

import torch
from torch import Tensor, nn

from chinwag.core.components import Decoder, Memories, Prediction, Tensors
from chinwag.core.nn import Layout
from chinwag.core.wiring import Wiring
from chinwag_transformer.layers import FeedForward, MultiHead, StackOptions, sinusoids


class Block(nn.Module):
    def __init__(self, width: int, item_width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.own = MultiHead(width, width, heads, dropout)
        self.cross = MultiHead(width, item_width, heads, dropout)
        self.feed = FeedForward(width, dropout)

    def forward(
        self, x: Tensor, cache: Tensor, causal: Tensor, items: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For `x` `[R, T, width]`: the output, the longer cache and the weights over `items`."""
        cache = torch.cat([cache, self.own.pairs(self.own.norm(x))], 1)
        x, _ = self.own(x, cache, causal)
        # A request's beams share its items, so they attend as one group of queries.
        grouped, weights = self.cross(x.reshape(len(items), -1, x.shape[2]), items, mask[:, None])
        x = grouped.reshape(x.shape)
        return x + self.feed(x), cache, weights


class TransformerDecoder(Decoder):
    """Causal self-attention, and attention over one sequence."""

    class Options(StackOptions):
        over: str = "words"
        """The sequence to attend to."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        self.width = width = options.hidden or wiring.hidden
        items = wiring.port(options.over, "sequence").width
        self.enter = nn.Linear(wiring.embedding, width)
        self.stack = [
            Block(width, items, options.heads, wiring.dropout) for _ in range(options.layers)
        ]
        self.blocks = nn.ModuleList(self.stack)
        self.norm = nn.LayerNorm(width)

    def start(self, memories: Memories) -> tuple[Tensors, Tensors]:
        values, mask = memories.sequence(self.options.over)
        memory, state = {"mask": mask}, {}
        for index, block in enumerate(self.stack):
            memory[f"items.{index}"] = items = block.cross.pairs(values)
            state[f"cache.{index}"] = items.new_zeros(len(items), 0, *items.shape[2:])
        return memory, state

    def step(self, inputs: Tensor, state: Tensors, memory: Tensors) -> tuple[Prediction, Tensors]:
        features, state, weights = self._read(inputs[:, None], state, memory)
        attention = {self.options.over: weights.flatten(0, 1)}
        return Prediction(features[:, 0], attention=attention), state

    def forward(self, inputs: Tensor, layout: Layout, memories: Memories) -> Prediction:
        memory, state = self.start(memories)
        return Prediction(layout.unpad(self._read(layout.pad(inputs), state, memory)[0]))

    def _read(
        self, inputs: Tensor, state: Tensors, memory: Tensors
    ) -> tuple[Tensor, Tensors, Tensor]:
        """Read `[R, T, embedding]`, after the tokens that are in the cache."""
        cached = state["cache.0"].shape[1]
        positions = torch.arange(cached + inputs.shape[1], device=inputs.device)
        causal = positions[cached:, None] >= positions
        x, after = self.enter(inputs) + sinusoids(positions[cached:], self.width), {}
        for index, block in enumerate(self.stack):
            name, items = f"cache.{index}", memory[f"items.{index}"]
            x, after[name], weights = block(x, state[name], causal, items, memory["mask"])
        return self.norm(x), after, weights
