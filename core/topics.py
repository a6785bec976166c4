"""The contract for topic providers."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from chinwag.core.tokenizer import Fitted

Progress = Callable[[int, int], None]
"""Called with the work done, and the work in all."""


class Inferred(NamedTuple):
    topics: np.ndarray
    """`[contexts]`: each context's topic, or -1 where nothing points to one."""
    words: np.ndarray
    """`[contexts, count]`: indices into the provider's `words`, padded with 0."""


class Topic(NamedTuple):
    number: int
    share: float
    """Of the training documents."""
    words: list[str]


class TopicProvider(Fitted):
    """Gives a context some topic words, and each word a fixed vector."""

    count: int
    """Topic words for each context. Set by `__init__`."""
    width: int
    """Of the vectors. Set by `__init__`."""
    words: list[str]
    """Every word that `infer` may give. The first is "", which stands for none."""
    vectors: np.ndarray
    """`[len(words), width]`, the first all zeros."""
    tokens: int = 0
    """The number of tokens that it was fitted to."""

    @abstractmethod
    def fit(self, conversations: Sequence[Sequence[str]], seed: int, progress: Progress) -> None:
        """Learn from the training split."""

    @abstractmethod
    def infer(self, contexts: Sequence[Sequence[str]]) -> Inferred:
        """The topic of each list of turns. Any text must do, and give the same every time."""

    def describe(self) -> list[Topic]:
        """For `chinwag topics`."""
        return []
