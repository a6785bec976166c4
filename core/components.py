"""The contracts for encoders, attention modules and decoders.

Shapes: N replies are predicted at once (B requests when replying), from U turns of M tokens.
Decoding has R rows: each request's beams, side by side. Modules keep nothing per request.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import torch
from torch import Tensor, nn

from chinwag.core.batch import Batch
from chinwag.core.nn import Boost, Layout, time_loop
from chinwag.core.options import BaseOptions

if TYPE_CHECKING:
    from chinwag.core.wiring import Wiring

Tensors = dict[str, Tensor]
"""A flat mapping of tensors, each with the batch on axis 0."""

Kind = Literal["tokens", "turns", "vector", "sequence"]
"""`[M, W]` and `[U, W]` may describe the very turn to predict, so decoders never get them.
`[N, W]` and `[N, L, W]` describe each reply's history."""


class Port(NamedTuple):
    """What a memory will be, known before any data."""

    kind: Kind
    width: int
    length: int | None = None
    """A sequence's length, if it is always the same."""


class Memory(NamedTuple):
    values: Tensor
    mask: Tensor | None = None
    """`[N, L]`, for a sequence: True where an item may be attended to."""
    rows: Tensor | None = None
    """`[N, L]`, for a sequence of words: each item's place among the batch's M tokens."""
    topic_words: Tensor | None = None
    """`[N, L]`, for a sequence of topic words: each item's index in the provider's words."""


class Memories(dict[str, Memory]):
    def joined(self, names: Sequence[str]) -> Tensor:
        """The named vectors side by side."""
        return torch.cat([self[name].values for name in names], -1)

    def sequence(self, name: str) -> tuple[Tensor, Tensor]:
        """A sequence's values `[N, L, W]` and mask `[N, L]`. A row may be masked throughout."""
        values, mask = self[name][:2]
        assert mask is not None, f"the encoder that provides {name!r} gave it no mask"
        return values, mask


@dataclass
class Encoded:
    memories: dict[str, Memory] = field(default_factory=dict)
    losses: Tensors = field(default_factory=dict)
    """Scalars, summed over the batch. Those named `kl_*` are annealed, and count in the bound."""
    latents: Tensors = field(default_factory=dict)
    """`[rows, size]`: each posterior's mean less its prior's, for counting active units."""
    attention: Tensors = field(default_factory=dict)
    """`[N, L]`: weights, by the name of the memory attended to."""


class Component(nn.Module, ABC):
    class Options(BaseOptions):
        pass


class Encoder(Component):
    """A stage before the decoder: it reads memories by name, and publishes more."""

    provides: dict[str, Port]
    """Set by `__init__`."""
    reads_replies = False
    """True for a posterior, which needs each conversation's last reply among its turns."""

    def __init__(self, options: Any, wiring: Wiring) -> None:
        super().__init__()
        self.options = options
        self.provides = {}

    @abstractmethod
    def forward(self, batch: Batch, memories: Memories) -> Encoded: ...


class Attention(Component):
    """Weighs the items of a sequence. A subclass writes `score`, and perhaps `keys`."""

    class Options(BaseOptions):
        over: str = "words"
        """The sequence to attend to."""

    def __init__(self, options: Any, wiring: Wiring, query_width: int) -> None:
        super().__init__()
        self.options = options
        self.over: str = options.over
        self.width = wiring.port(options.over, "sequence").width
        """Of the items, and so of the attended vector."""

    def keys(self, values: Tensor, memories: Memories) -> Tensor:
        """`[N, L, ...]`: whatever `score` needs that is the same for every query."""
        return values

    @abstractmethod
    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        """`[N, K, query_width]` and the keys, to unnormalised weights `[N, K, L]`."""

    def prepare(self, memories: Memories, prefix: str = "") -> Tensors:
        """The read-only tensors for `forward`, under names that start with `prefix`."""
        values, mask = memories.sequence(self.over)
        keys = self.keys(values, memories)
        return {f"{prefix}values": values, f"{prefix}keys": keys, f"{prefix}mask": mask}

    def forward(self, queries: Tensor, memory: Tensors, prefix: str = "") -> tuple[Tensor, Tensor]:
        """Attend with `[N * K, query_width]`: K queries for each row of the memory.

        Returns `[N * K, width]` and the weights `[N * K, L]`: zeros if every item is masked.
        """
        values, mask = memory[f"{prefix}values"], memory[f"{prefix}mask"][:, None]
        scores = self.score(queries.unflatten(0, (len(values), -1)), memory[f"{prefix}keys"])
        weights = torch.where(mask, scores, torch.finfo(scores.dtype).min).softmax(2) * mask
        return torch.bmm(weights, values).flatten(0, 1), weights.flatten(0, 1)


@dataclass
class Prediction:
    features: Tensor
    """`[rows, width]`, for the output layer."""
    boost: Boost | None = None
    attention: Tensors = field(default_factory=dict)
    """`[rows, L]`: weights, by the name of the memory attended to. Only `step` need give them."""


class Decoder(Component):
    """Predicts a reply from vectors and sequences, one token at a time."""

    width: int
    """Of the features. Set by `__init__`."""

    def __init__(self, options: Any, wiring: Wiring) -> None:
        super().__init__()
        self.options = options

    @abstractmethod
    def start(self, memories: Memories) -> tuple[Tensors, Tensors]:
        """The read-only memory and the first state, both with one row for each reply."""

    @abstractmethod
    def step(self, inputs: Tensor, state: Tensors, memory: Tensors) -> tuple[Prediction, Tensors]:
        """Read the previous token's embedding `[R, embedding]`; predict, and give the next state.

        `state` has R rows. `memory` has B, each shared by R / B consecutive rows.
        """

    def forward(self, inputs: Tensor, layout: Layout, memories: Memories) -> Prediction:
        """Teacher forcing, over flat `[total, embedding]`. Override it to be faster."""
        return unroll(self.step, inputs, layout, *self.start(memories))


def select(tensors: Mapping[str, Tensor], rows: Tensor) -> Tensors:
    return {name: tensor.index_select(0, rows) for name, tensor in tensors.items()}


def per_row(tensor: Tensor, rows: int) -> Tensor:
    """A request's memory, repeated for each of its beams."""
    return tensor if len(tensor) == rows else tensor.repeat_interleave(rows // len(tensor), 0)


def unroll(
    step: Callable[[Tensor, Tensors, Tensors], tuple[Prediction, Tensors]],
    inputs: Tensor,
    layout: Layout,
    memory: Tensors,
    state: Tensors,
) -> Prediction:
    """Run `step` along every sequence, dropping each as it ends."""
    memory, state = select(memory, layout.order), select(state, layout.order)
    running, predictions = layout.count, []
    with time_loop():
        for x in layout.to_steps(inputs).split(layout.sizes):
            if len(x) < running:
                running = len(x)
                memory = {name: tensor[:running] for name, tensor in memory.items()}
                state = {name: tensor[:running] for name, tensor in state.items()}
            prediction, state = step(x, state, memory)
            predictions.append(prediction)

    def flat(parts: Sequence[Tensor]) -> Tensor:
        return layout.from_steps(torch.cat(list(parts)))

    boosts = [each.boost for each in predictions if each.boost is not None]
    boost = Boost(*map(flat, zip(*boosts, strict=True))) if boosts else None
    return Prediction(flat([each.features for each in predictions]), boost)
