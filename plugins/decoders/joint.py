"""TAJA's decoder (Eq. 11)."""

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from chinwag.core.components import Memories, Prediction, Tensors, per_row, unroll
from chinwag.core.nn import RNN, Boost, Layout, LoopLinear
from chinwag.core.tokenizer import PAD
from chinwag.core.wiring import Wiring
from chinwag.plugins.decoders.base import RecurrentDecoder, named


class JointAttentionDecoder(RecurrentDecoder):
    """The previous state attends, and all that it attends to enters the cell.

    The next token is predicted from the new state and the previous token, through a maxout layer.
    """

    topic_tokens: Tensor

    class Options(RecurrentDecoder.Options):
        attention: tuple[str, ...] = Field(("content",), min_length=1)
        """Names of `[attention.NAME]` tables."""
        topic_bias: bool = False
        """Give topic words a second output score, under the same normaliser (Xing et al. 2017)."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        self.width = embedding = wiring.embedding
        self.rnn = RNN(options.cell, embedding, self.hidden)
        self.glimpse = LoopLinear(self.attended_width, len(self.rnn.weights()[0]))
        pooled = (self.hidden + 1) // 2
        self.maxout = nn.Linear(self.hidden + embedding, 2 * pooled)
        self.out = nn.Linear(pooled, embedding, bias=False)
        self.topic_scores = None
        if options.topic_bias:
            wiring.port("topics", "sequence")
            self.register_buffer("topic_tokens", torch.tensor(wiring.topics.tokens), False)
            self.topic_scores = nn.Embedding(len(self.topic_tokens), embedding)
            nn.init.normal_(self.topic_scores.weight, std=embedding**-0.5)

    def start(self, memories: Memories) -> tuple[Tensors, Tensors]:
        memory = self.prepare(memories)
        if self.topic_scores is not None and (words := memories["topics"].topic_words) is not None:
            memory["topic_words"] = words
        return memory, named(self.rnn.state(self.first_state(memories)))

    def step(self, inputs: Tensor, state: Tensors, memory: Tensors) -> tuple[Prediction, Tensors]:
        inner, state = self._advance(self._project(inputs), state, memory)
        words = per_row(memory["topic_words"], len(inputs)) if "topic_words" in memory else None
        return Prediction(*self._read(inner.features, inputs, words), inner.attention), state

    def forward(self, inputs: Tensor, layout: Layout, memories: Memories) -> Prediction:
        memory, state = self.start(memories)
        states = unroll(self._advance, self._project(inputs), layout, memory, state).features
        words = memory["topic_words"][layout.owner] if "topic_words" in memory else None
        return Prediction(*self._read(states, inputs, words))

    def _project(self, inputs: Tensor) -> Tensor:
        weight, _, bias, _ = self.rnn.weights()
        return F.linear(inputs, weight, bias)

    def _advance(
        self, projected: Tensor, state: Tensors, memory: Tensors
    ) -> tuple[Prediction, Tensors]:
        """All that has to be inside the loop over time."""
        attended, weights = self.attend(state["h"], memory)
        projected = projected + self.glimpse(torch.cat(attended, 1))
        after = self.rnn.advance(projected, tuple(state.values()))
        return Prediction(after[0], attention=weights), named(after)

    def _read(
        self, states: Tensor, inputs: Tensor, topic_words: Tensor | None
    ) -> tuple[Tensor, Boost | None]:
        pairs = self.maxout(torch.cat([states, inputs], 1)).chunk(2, 1)
        features = self.out(torch.maximum(*pairs))
        if topic_words is None or self.topic_scores is None:
            return features, None
        tokens = self.topic_tokens[topic_words]
        scores = torch.bmm(self.topic_scores(topic_words), features[:, :, None]).squeeze(2)
        return features, Boost(tokens, scores.masked_fill(tokens == PAD, -1e4))
