"""Tokenised conversations, in flat arrays on the host."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain

import numpy as np


@dataclass(frozen=True)
class Ragged:
    """Rows of different lengths."""

    values: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(np.fromiter(chain.from_iterable(rows), np.int32, lengths.sum()), lengths)

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        values, lengths = [part.values for part in parts], [part.lengths for part in parts]
        return cls(np.concatenate(values), np.concatenate(lengths))

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    def take(self, rows: np.ndarray) -> "Ragged":
        lengths = self.lengths[rows]
        return Ragged(self.values[spans(self.starts[rows], lengths)], lengths)


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges `start : start + length`, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


@dataclass(frozen=True)
class Examples:
    """Conversations: the turns that encoders read, and the replies to predict."""

    turns: Ragged
    """Source ids, each row closed by END."""
    turn_counts: np.ndarray
    """`[conversations]`"""
    replies: Ragged
    """Target ids, each row closed by END unless it was cut short."""
    reply_counts: np.ndarray
    """`[conversations]`"""
    positions: np.ndarray
    """`[replies]`: how many of its conversation's turns come before each reply."""
    topics: np.ndarray
    """`[replies]`"""
    topic_words: np.ndarray
    """`[replies, count]`"""

    def __len__(self) -> int:
        return len(self.turn_counts)

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        columns = ([getattr(part, each.name) for part in parts] for each in fields(cls))
        return cls(
            *(Ragged.join(c) if isinstance(c[0], Ragged) else np.concatenate(c) for c in columns)  # type: ignore[arg-type]
        )

    @cached_property
    def first_turns(self) -> np.ndarray:
        return np.cumsum(self.turn_counts) - self.turn_counts

    @cached_property
    def first_replies(self) -> np.ndarray:
        return np.cumsum(self.reply_counts) - self.reply_counts

    @cached_property
    def sizes(self) -> np.ndarray:
        """`[conversations]`: target tokens."""
        return np.add.reduceat(self.replies.lengths, self.first_replies)

    def take(self, conversations: np.ndarray) -> "Examples":
        turn_counts, reply_counts = (
            self.turn_counts[conversations],
            self.reply_counts[conversations],
        )
        replies = spans(self.first_replies[conversations], reply_counts)
        return Examples(
            self.turns.take(spans(self.first_turns[conversations], turn_counts)),
            turn_counts,
            self.replies.take(replies),
            reply_counts,
            self.positions[replies],
            self.topics[replies],
            self.topic_words[replies],
        )
