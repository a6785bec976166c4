"""The word-level encoder: TAJA's content encoder, and VHCRA's Eq. 1."""

from typing import Literal

import torch
from pydantic import Field
from torch import nn

from chinwag.core import BaseOptions
from chinwag.core.batch import Batch
from chinwag.core.components import Encoded, Encoder, Memories, Memory, Port
from chinwag.core.nn import RNN, CellName
from chinwag.core.wiring import Wiring


class UtteranceRNN(Encoder):
    """Reads each turn once, from both ends.

    Provides `words`, the states of the tokens before each reply; `summary`, the final state of the
    turn that it answers; `turns`, every turn's final state after utterance drop; and `whole_turns`,
    the same with none dropped.
    """

    class Options(BaseOptions):
        cell: CellName = "gru"
        """The recurrent cell."""
        hidden: int | None = Field(None, ge=1)
        """Of each direction; `model.hidden` if not given."""
        directions: Literal["join", "sum"] = "join"
        """How a word's two states become one."""
        embeddings: bool = False
        """Join each word's embedding to its state, which helps a decoder to copy the word."""
        reach: int | None = Field(None, ge=1)
        """`words` covers this many of the latest turns; all of them if not given."""
        utterance_drop: float = Field(0.0, ge=0, lt=1)
        """In training, the share of turns replaced by a learnt vector, with their words hidden."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        inputs = wiring.port("tokens", "tokens").width
        self.rnn = RNN(options.cell, inputs, options.hidden or wiring.hidden, both_ways=True)
        width = self.rnn.width
        self.unknown = nn.Parameter(torch.zeros(width)) if options.utterance_drop else None
        state = width if options.directions == "join" else width // 2
        self.provides = {
            "words": Port("sequence", state + inputs if options.embeddings else state),
            "summary": Port("vector", width),
            "turns": Port("turns", width),
            "whole_turns": Port("turns", width),
        }

    def forward(self, batch: Batch, memories: Memories) -> Encoded:
        states = self.rnn(memories["tokens"].values, batch.turns)
        turns = whole_turns = self.rnn.final(states, batch.turns)
        rows, mask = batch.earlier_tokens(self.options.reach)
        if self.training and self.unknown is not None:
            kept = torch.rand(len(turns), device=turns.device) >= self.options.utterance_drop
            turns = torch.where(kept[:, None], turns, self.unknown)
            mask = mask & kept[batch.turns.owner][rows]
        if self.options.directions == "sum":
            states = torch.add(*states.chunk(2, 1))
        if self.options.embeddings:
            states = torch.cat([states, memories["tokens"].values], 1)
        words = states.index_select(0, rows.flatten()).unflatten(0, rows.shape)
        return Encoded(
            {
                "words": Memory(words, mask, rows),
                "summary": Memory(turns.index_select(0, batch.previous_turn)),
                "turns": Memory(turns),
                "whole_turns": Memory(whole_turns),
            }
        )
