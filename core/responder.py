"""What the engine asks of anything that replies, at the level of text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from chinwag.core.decoding import Decoding

History = Sequence[str]
"""A conversation's turns, oldest first. The speakers alternate."""


@dataclass(frozen=True)
class Reply:
    """A reply, and what explains it."""

    text: str
    log_prob: float = 0.0
    """In nats, with the end mark if the model reached one."""
    tokens: int = 1
    """How many tokens `log_prob` covers."""
    complete: bool = True
    """False if `max_tokens` cut it short."""
    score: float = 0.0
    """What the candidates were ranked by."""
    topic: int | None = None
    topic_words: Sequence[str] = ()
    attention: dict[str, list[tuple[str, float]]] = field(default_factory=dict)
    """For each memory attended to, such as "words" or "topics": its items and their weights.

    The items' texts carry their own spaces, so joining them gives readable text. Among words, a
    line break with the weight of the end mark closes each turn.
    """
    candidates: Sequence["Reply"] = ()
    """The runners-up that passed the filters, best first."""


class Responder(Protocol):
    name: str
    decoding: Decoding
    """The options that suit this responder."""

    def reply(
        self, histories: Sequence[History], decoding: Decoding, seeds: Sequence[int]
    ) -> list[list[Reply]]:
        """Candidates for each history. They depend on that history and its seed alone."""

    def score(
        self, histories: Sequence[History], replies: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        """The log-probability of each history's replies, in nats."""


class Reranker(Protocol):
    def __call__(
        self, responder: Responder, histories: Sequence[History], replies: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        """A bonus in nats for each of each history's replies."""
