"""The contract for tokenizers, and the ids that they all reserve."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from chinwag.core.options import BaseOptions

PAD, UNKNOWN, START, END, MASK = range(5)
RESERVED = 5
NEVER_SAID = (PAD, UNKNOWN, START, MASK)


class Fitted(ABC):
    """A component that is fitted to the training text before the network is built."""

    class Options(BaseOptions):
        pass

    def __init__(self, options: Any) -> None:
        self.options = options

    @abstractmethod
    def save(self) -> dict[str, bytes]:
        """Files for the model's folder, by name. No pickles."""

    @abstractmethod
    def load(self, files: Mapping[str, bytes]) -> None:
        """Become what `save` saved."""


class Tokenizer(Fitted):
    """Text to ids and back. Each of `cleaning.MASKS` becomes `MASK`."""

    @abstractmethod
    def fit(self, texts: Sequence[str]) -> None: ...

    def adapt(self, texts: Sequence[str]) -> None:
        """Take on a fine-tuning corpus's way of writing, leaving every id as it is."""
        return

    @abstractmethod
    def __len__(self) -> int:
        """The number of ids, reserved ones included."""

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's ids, with no start or end mark."""

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str:
        """Natural text, for ids that are not reserved."""

    @abstractmethod
    def pieces(self, text: str) -> list[str]:
        """The part of `text` that each of its ids stands for, with the spaces that precede it."""
