"""The turn-level stages: VHCRA's context RNN (Eq. 6) and attentional vector (Eq. 7)."""

import torch
from pydantic import Field
from torch import nn

from chinwag.core import BaseOptions
from chinwag.core.batch import Batch
from chinwag.core.components import Encoded, Encoder, Memories, Memory, Port
from chinwag.core.nn import RNN, CellName
from chinwag.core.wiring import Wiring


class ContextRNN(Encoder):
    """Reads the `turns` in order, and provides `context`: its state before each reply."""

    class Options(BaseOptions):
        cell: CellName = "gru"
        """The recurrent cell."""
        hidden: int | None = Field(None, ge=1)
        """Its width; `model.hidden` if not given."""
        given: tuple[str, ...] = ()
        """Vectors of the whole conversation, which start the RNN and feed each of its steps."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        hidden, given = options.hidden or wiring.hidden, wiring.width(options.given)
        self.rnn = RNN(options.cell, wiring.port("turns", "turns").width + given, hidden)
        self.start = nn.Linear(given, hidden) if given else None
        self.provides = {"context": Port("vector", hidden)}

    def forward(self, batch: Batch, memories: Memories) -> Encoded:
        inputs, start = memories["turns"].values, None
        if self.start is not None:
            # The first reply's vectors: a later one's might tell of turns that are still to come.
            given = memories.joined(self.options.given).index_select(0, batch.replies.first)
            inputs = torch.cat([inputs, given.index_select(0, batch.conversations.owner)], 1)
            start = self.start(given).tanh()
        states = self.rnn(inputs, batch.conversations, start)
        return Encoded({"context": Memory(states.index_select(0, batch.previous_turn))})


class Attend(Encoder):
    """Attends once for each reply, and provides tanh(W [attended; query])."""

    class Options(BaseOptions):
        attention: str = "words"
        """The name of an `[attention.NAME]` table."""
        query: tuple[str, ...] = Field(("context",), min_length=1)
        """The vectors that make the query."""
        name: str = "attentional"
        """What the result is called."""
        hidden: int | None = Field(None, ge=1)
        """Its width; `model.hidden` if not given."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        hidden, query = options.hidden or wiring.hidden, wiring.width(options.query)
        self.attention = wiring.attention(options.attention, query)
        self.combine = nn.Linear(self.attention.width + query, hidden, bias=False)
        self.provides = {options.name: Port("vector", hidden)}

    def forward(self, batch: Batch, memories: Memories) -> Encoded:
        query = memories.joined(self.options.query)
        attended, weights = self.attention(query, self.attention.prepare(memories))
        vector = self.combine(torch.cat([attended, query], 1)).tanh()
        return Encoded(
            {self.options.name: Memory(vector)}, attention={self.attention.over: weights}
        )
