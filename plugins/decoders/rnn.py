"""A recurrent decoder whose recurrence does not wait for attention."""

import torch
from torch import Tensor, nn

from chinwag.core.components import Memories, Prediction, Tensors, per_row
from chinwag.core.nn import RNN, Layout
from chinwag.core.wiring import Wiring
from chinwag.plugins.decoders.base import RecurrentDecoder, named


class RNNDecoder(RecurrentDecoder):
    """VHCRA's decoder (Eq. 9). Any attention follows the recurrence, as in Luong et al. 2015."""

    class Options(RecurrentDecoder.Options):
        feed: bool = False
        """Also add a projection of the `start` vectors to every input."""
        readout: bool = False
        """Predict from a layer over the state and the input. Attention always has this layer."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        embedding = wiring.embedding
        self.rnn = RNN(options.cell, embedding, self.hidden)
        self.feed = nn.Linear(wiring.width(options.start), embedding) if options.feed else None
        self.readout, self.width = None, self.hidden
        if options.readout or self.heads:
            layer = nn.Linear(self.hidden + self.attended_width + embedding, embedding)
            self.readout, self.width = nn.Sequential(layer, nn.LayerNorm(embedding)), embedding

    def start(self, memories: Memories) -> tuple[Tensors, Tensors]:
        memory = self.prepare(memories)
        if self.feed is not None:
            memory["feed"] = self.feed(memories.joined(self.options.start))
        return memory, named(self.rnn.state(self.first_state(memories)))

    def step(self, inputs: Tensor, state: Tensors, memory: Tensors) -> tuple[Prediction, Tensors]:
        if self.feed is not None:
            inputs = inputs + per_row(memory["feed"], len(inputs))
        after = self.rnn.step(inputs, tuple(state.values()))
        attended, weights = self.attend(after[0], memory)
        return Prediction(self._read(after[0], attended, inputs), attention=weights), named(after)

    def forward(self, inputs: Tensor, layout: Layout, memories: Memories) -> Prediction:
        memory, state = self.start(memories)
        if self.feed is not None:
            inputs = inputs + memory["feed"].index_select(0, layout.owner)
        states = self.rnn(inputs, layout, state["h"])
        attended = self.attend(layout.pad(states).flatten(0, 1), memory)[0] if self.heads else []
        flat = [layout.unpad(each.unflatten(0, (layout.count, -1))) for each in attended]
        return Prediction(self._read(states, flat, inputs))

    def _read(self, states: Tensor, attended: list[Tensor], inputs: Tensor) -> Tensor:
        if self.readout is None:
            return states
        return self.readout(torch.cat([states, *attended, inputs], 1))
