"""What the recurrent decoders share."""

from typing import Any

from pydantic import Field
from torch import Tensor, nn

from chinwag.core import BaseOptions
from chinwag.core.components import Attention, Decoder, Memories, Tensors
from chinwag.core.nn import CellName
from chinwag.core.wiring import Wiring


class RecurrentDecoder(Decoder):
    class Options(BaseOptions):
        cell: CellName = "lstm"
        """The recurrent cell."""
        hidden: int | None = Field(None, ge=1)
        """Its width; `model.hidden` if not given."""
        start: tuple[str, ...] = Field(("summary",), min_length=1)
        """The vectors that make the first state."""
        attention: tuple[str, ...] = ()
        """Names of `[attention.NAME]` tables."""

    def __init__(self, options: Any, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        self.hidden = options.hidden or wiring.hidden
        self.first = nn.Linear(wiring.width(options.start), self.hidden)
        self.heads: list[Attention] = [wiring.attention(n, self.hidden) for n in options.attention]
        self.attention = nn.ModuleList(self.heads)
        self.attended_width = sum(head.width for head in self.heads)

    def first_state(self, memories: Memories) -> Tensor:
        return self.first(memories.joined(self.options.start)).tanh().to(self.first.weight.dtype)

    def prepare(self, memories: Memories) -> Tensors:
        memory: Tensors = {}
        for index, head in enumerate(self.heads):
            memory |= head.prepare(memories, f"{index}.")
        return memory

    def attend(self, queries: Tensor, memory: Tensors) -> tuple[list[Tensor], Tensors]:
        """Each head's attended vector, and the weights by the name of what they are over."""
        results = [head(queries, memory, f"{index}.") for index, head in enumerate(self.heads)]
        weights = {head.over: each[1] for head, each in zip(self.heads, results, strict=True)}
        return [each[0] for each in results], weights


def named(state: tuple[Tensor, ...]) -> Tensors:
    return dict(zip("hc", state, strict=False))
