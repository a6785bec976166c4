"""Stands in for the rest of a model: it makes up whatever a component asks its wiring for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from chinwag.core.batch import Batch
from chinwag.core.components import Attention, Kind, Memories, Memory, Port
from chinwag.core.examples import Examples, Ragged
from chinwag.core.recipe import ModelOptions, Recipe
from chinwag.core.registry import Entry, Registry
from chinwag.core.tokenizer import END, PAD, RESERVED
from chinwag.core.wiring import Tables, TopicTable, Wiring

VOCABULARY, TOPIC_WORDS, TOPIC_COUNT = 47, 9, 3
EMBEDDING, HIDDEN, QUERY, TOPIC_WIDTH = 7, 11, 13, 5
"""Distinct and odd, as are the memories' widths, so that no mix-up goes unseen."""
CPU = torch.device("cpu")

Turn = Sequence[int]


class Talk(NamedTuple):
    """One conversation, in ids."""

    turns: Sequence[Turn]
    replies: Sequence[tuple[int, Turn]]
    """Each reply, after the number of turns that precede it."""


def talk(*turns: Turn) -> Talk:
    """Every turn but the first is a reply."""
    return Talk(turns, list(enumerate(turns))[1:])


def sample(seed: int, *lengths: int) -> Talk:
    """A conversation whose turns have these lengths."""
    random = np.random.default_rng(seed)
    return talk(*([*random.integers(RESERVED, VOCABULARY, n - 1), END] for n in lengths))


def batch_of(talks: Sequence[Talk], device: torch.device = CPU, replying: bool = True) -> Batch:
    last = np.array([each.turns[position - 1][0] for each in talks for position, _ in each.replies])
    words = 1 + (last[:, None] + np.arange(TOPIC_COUNT)) % (TOPIC_WORDS - 1)
    words[last % 2 == 1, -1] = 0
    words[last < RESERVED] = 0
    examples = Examples(
        Ragged.of([turn for each in talks for turn in each.turns]),
        np.array([len(each.turns) for each in talks]),
        Ragged.of([reply for each in talks for _, reply in each.replies]),
        np.array([len(each.replies) for each in talks]),
        np.array([position for each in talks for position, _ in each.replies]),
        words[:, 0] - 1,
        words,
    )
    return Batch(examples, device, (lambda *shape: np.zeros(shape)) if replying else None)


def _table(rows: int, width: int) -> Tensor:
    return torch.randn(rows, width, generator=torch.Generator().manual_seed(width))


def embed(ids: Tensor, width: int = EMBEDDING) -> Tensor:
    """A fixed random vector for each id."""
    return _table(VOCABULARY, width).to(ids.device)[ids]


class _Bilinear(Attention):
    def __init__(self, options: Any, wiring: Wiring, query_width: int) -> None:
        super().__init__(options, wiring, query_width)
        self.query = nn.Linear(query_width, self.width)

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        return self.query(queries) @ keys.mT


class Rig(Wiring):
    """Builds one component, and gives it memories that depend on each history alone."""

    def __init__(self, kind: str, cls: type) -> None:
        self._kind = kind
        registry = Registry.__new__(Registry)  # with no plugins, whatever is installed
        registry.entries = [
            Entry(kind, cls.__name__, cls, "", ""),
            Entry("attention", "", _Bilinear, "", ""),
        ]
        vectors = _table(TOPIC_WORDS, TOPIC_WIDTH).numpy()
        vectors[0] = 0
        tokens = np.array([PAD, PAD, *range(RESERVED, RESERVED + TOPIC_WORDS - 2)])
        tables = Tables(VOCABULARY, VOCABULARY, TopicTable(TOPIC_COUNT, vectors, tokens))
        model = ModelOptions(embedding=EMBEDDING, hidden=HIDDEN, dropout=0.1)
        recipe = Recipe(name="rig", tokenizer={}, model=model, encoders={}, decoder={})
        super().__init__(recipe, tables, registry)
        self.ports["topics"] = Port("sequence", TOPIC_WIDTH, TOPIC_COUNT)

    def port(self, name: str, kind: Kind) -> Port:
        self.ports.setdefault(name, Port(kind, QUERY + 2 * len(self.ports)))
        return super().port(name, kind)

    def attention(self, name: str, query_width: int) -> Attention:
        return self.build("attention", {"use": ""}, f"attention.{name}", query_width)

    def memories(self, batch: Batch, padding: float = 0.0, hide: bool = False) -> Memories:
        """Masked words hold `padding`. With `hide`, all are masked, as utterance drop may do."""
        rows, mask = batch.earlier_tokens()
        made = Memories()
        for name, port in self.ports.items():
            tokens = embed(batch.tokens, port.width)
            if name == "topics":
                words, vectors = batch.topic_words, torch.tensor(self.topics.vectors)
                made[name] = Memory(vectors.to(batch.device)[words], words > 0, topic_words=words)
            elif port.kind == "sequence":
                shown = torch.zeros_like(mask) if hide else mask
                made[name] = Memory(
                    torch.where(shown[:, :, None], tokens[rows], padding), shown, rows
                )
            elif port.kind == "vector":
                made[name] = Memory((tokens[rows] * mask[:, :, None]).sum(1).sin())
            elif self._kind != "decoder":
                made[name] = Memory(
                    tokens if port.kind == "tokens" else batch.turns.sum(tokens).sin()
                )
        return made
