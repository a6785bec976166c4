"""The contract of a corpus reader: it parses one format, and the loader does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from chinwag.core.source import Source

__all__ = ["Chat", "Dialogue", "Message", "Reader", "Source"]


@dataclass(frozen=True, slots=True)
class Message:
    """A text, with whatever else the format knows of it."""

    text: str
    speaker: str = ""
    speaker_id: str = ""
    """Tells apart people who share a name."""
    time: float | None = None
    """In seconds, from any origin."""
    id: str | None = None
    reply_to: str | None = None
    thread: str | None = None
    """A forum's topic, say. Only a reply link crosses threads."""
    learn: bool = True
    """False for context that the model is not to imitate."""

    @property
    def author(self) -> str:
        return self.speaker_id or self.speaker


@dataclass(frozen=True, slots=True)
class Dialogue:
    """One conversation, as the file has it. Consecutive messages of one speaker will be joined."""

    turns: Sequence[str | Message]
    topic: str | None = None


@dataclass(frozen=True, slots=True)
class Chat:
    """A log, oldest message first, which will be cut into conversations."""

    messages: Sequence[Message]
    name: str = ""
    id: str = ""
    """`--chat` chooses by name or by id."""
    group: bool = False
    """Follow every reply link, as is done anyway when more than two people speak."""


class Reader(ABC):
    """Reads one format. It is made with no arguments."""

    rank: ClassVar[int] = 0
    """Readers of lower rank are asked first. The built-in ones start at 1."""

    @abstractmethod
    def recognises(self, source: Source) -> bool:
        """Whether the file is in this format, going by `source.head`."""

    @abstractmethod
    def read(self, source: Source) -> Iterable[Dialogue | Chat]:
        """Raise `source.error(...)` for a fault, and call `source.skip(...)` for what is left."""

    def companions(self, source: Source) -> Iterable[str]:
        """Files that are not corpora of their own, as paths from the folder of `source`."""
        return ()
