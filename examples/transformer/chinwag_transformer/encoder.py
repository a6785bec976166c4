"""Self-attention across all the words that come before a reply."""

from pydantic import Field
from torch import Tensor, nn

from chinwag.core.batch import Batch
from chinwag.core.components import Encoded, Encoder, Memories, Memory, Port
from chinwag.core.wiring import Wiring
from chinwag_transformer.layers import FeedForward, MultiHead, StackOptions, sinusoids


class Block(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.own = MultiHead(width, width, heads, dropout)
        self.feed = FeedForward(width, dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x, _ = self.own(x, self.own.pairs(self.own.norm(x)), mask[:, None])
        return x + self.feed(x)


class TransformerEncoder(Encoder):
    """Provides `words`, a state for each token before the reply, and `summary`, their mean."""

    class Options(StackOptions):
        reach: int = Field(3, ge=1)
        """How many of the latest turns it reads."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        self.width = width = options.hidden or wiring.hidden
        self.enter = nn.Linear(wiring.port("tokens", "tokens").width, width)
        self.age = nn.Embedding(options.reach, width)
        self.blocks = nn.ModuleList(
            Block(width, options.heads, wiring.dropout) for _ in range(options.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.provides = {"words": Port("sequence", width), "summary": Port("vector", width)}

    def forward(self, batch: Batch, memories: Memories) -> Encoded:
        tokens = self.enter(memories["tokens"].values) + sinusoids(batch.turns.position, self.width)
        # Each reply gets its own copy of its history, so no word can see a later turn.
        rows, mask = batch.earlier_tokens(self.options.reach)
        x = tokens[rows] + self.age(batch.previous_turn[:, None] - batch.turns.owner[rows])
        for block in self.blocks:
            x = block(x, mask)
        words = self.norm(x)
        summary = (words * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True)
        return Encoded({"words": Memory(words, mask, rows), "summary": Memory(summary)})
