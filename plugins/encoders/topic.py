"""TAJA's topic encoder and topic summariser."""

import torch
from pydantic import Field
from torch import Tensor, nn

from chinwag.core import BaseOptions
from chinwag.core.batch import Batch
from chinwag.core.components import Encoded, Encoder, Memories, Memory, Port
from chinwag.core.wiring import Wiring


class TopicWords(Encoder):
    """Provides `topics`: the fixed vectors (Eq. 7) of each history's topic words."""

    vectors: Tensor

    def __init__(self, options: Encoder.Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        table = wiring.topics
        self.register_buffer("vectors", torch.tensor(table.vectors), persistent=False)
        self.provides = {"topics": Port("sequence", table.vectors.shape[1], table.count)}

    def forward(self, batch: Batch, memories: Memories) -> Encoded:
        words = batch.topic_words
        return Encoded({"topics": Memory(self.vectors[words], words > 0, topic_words=words)})


class TopicSummariser(Encoder):
    """Provides `topic_summary`: tanh(W [k₁; ...; kₙ] + b) (Eq. 9)."""

    class Options(BaseOptions):
        hidden: int | None = Field(None, ge=1)
        """Its width; `model.hidden` if not given."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        hidden, topics = options.hidden or wiring.hidden, wiring.port("topics", "sequence")
        if topics.length is None:
            raise wiring.refuse("needs 'topics' to have a fixed length.")
        self.linear = nn.Linear(topics.length * topics.width, hidden)
        self.provides = {"topic_summary": Port("vector", hidden)}

    def forward(self, batch: Batch, memories: Memories) -> Encoded:
        summary = self.linear(memories["topics"].values.flatten(1)).tanh()
        return Encoded({"topic_summary": Memory(summary)})
